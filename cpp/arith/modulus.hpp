// Arithmetic modulo one word.
#pragma once

#include "base/types.hpp"

namespace cyclotome {

// Any integer from 2 to 2^60, prime or not. Operands and results lie in [0, value) unless said.
// Only pow and inverse branch on their operands.
class Modulus {
 public:
  static constexpr int kMaxBits = 60;

  explicit Modulus(u64 value);

  u64 value() const { return value_; }
  // floor((2^128 - 1) / value)
  u128 reciprocal() const { return reciprocal_; }

  u64 add(u64 a, u64 b) const { return fold(a + b); }
  u64 negate(u64 a) const { return fold(value_ - a); }
  // Operands of any size.
  u64 multiply(u64 a, u64 b) const { return reduce_wide(u128{a} * b); }

  u64 reduce(u64 a) const { return fold(a - (high(u128{a} * high(reciprocal_)) * value_)); }
  u64 reduce_signed(i64 a) const {
    const u64 sign = static_cast<u64>(a >> 63);
    const u64 size = reduce((static_cast<u64>(a) ^ sign) - sign);
    return (size & ~sign) | (negate(size) & sign);
  }
  // Barrett's reduction. The estimate of the quotient is short by at most 3.
  u64 reduce_wide(u128 a) const {
    const u64 quotient = (high(a) * high(reciprocal_)) +
                         high(u128{high(a)} * static_cast<u64>(reciprocal_)) +
                         high(u128{static_cast<u64>(a)} * high(reciprocal_));
    const u64 rest = static_cast<u64>(a) - (quotient * value_);
    return fold(subtract_if_above(rest, 2 * value_));
  }

  // The representative in (-value/2, value/2].
  i64 centre(u64 a) const {
    const u64 above = static_cast<u64>(static_cast<i64>((value_ / 2) - a) >> 63);
    return static_cast<i64>(a - (value_ & above));
  }

  i64 centre_signed(i64 a) const { return centre(reduce_signed(a)); }

  u64 pow(u64 base, u64 exponent) const;
  // Throws unless a, of any size, is a unit.
  u64 inverse(u64 a) const;
  u64 divide(u64 a, u64 b) const { return multiply(a, inverse(b)); }

 private:
  static u64 high(u128 a) { return static_cast<u64>(a >> 64); }
  static u64 subtract_if_above(u64 a, u64 bound) {
    const u64 less = a - bound;
    return less + (bound & static_cast<u64>(static_cast<i64>(less) >> 63));
  }
  u64 fold(u64 a) const { return subtract_if_above(a, value_); }

  u64 value_;
  u128 reciprocal_ = 0;
};

}  // namespace cyclotome
