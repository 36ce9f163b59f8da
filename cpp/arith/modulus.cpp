#include "arith/modulus.hpp"

#include <utility>

#include "base/errors.hpp"

namespace cyclotome {

Modulus::Modulus(u64 value) : value_(value) {
  require(value >= 2 && value <= u64{1} << kMaxBits, "a modulus lies between 2 and 2^60");
  reciprocal_ = ~u128{0} / value;
}

u64 Modulus::pow(u64 base, u64 exponent) const {
  u64 power = 1;
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) power = multiply(power, base);
    base = multiply(base, base);
  }
  return power;
}

u64 Modulus::inverse(u64 a) const {
  // Euclid's algorithm, keeping multiplier * a = remainder for both pairs.
  u64 remainder = value_;
  u64 next_remainder = reduce(a);
  i64 multiplier = 0;
  i64 next_multiplier = 1;
  while (next_remainder != 0) {
    const u64 quotient = remainder / next_remainder;
    remainder = std::exchange(next_remainder, remainder - (quotient * next_remainder));
    multiplier =
        std::exchange(next_multiplier, multiplier - (static_cast<i64>(quotient) * next_multiplier));
  }
  require(remainder == 1, "only a unit has an inverse");
  return reduce_signed(multiplier);
}

}  // namespace cyclotome
