// Reals of about 106 bits, each the unevaluated sum of two doubles.
//
// The algorithms and their relative errors, in terms of u = 2^-53, are those of Joldes, Muller and
// Popescu, "Tight and rigorous error bounds for basic building blocks of double-word arithmetic"
// (2017). None branches. They need rounding to nearest, no fused operations, and operands below
// 2^995.
#pragma once

#include <cmath>
#include <compare>

#include "base/types.hpp"

namespace cyclotome {

// high + low, where high is the double nearest to that sum. A Word is a double or, in the kernels,
// a vector of them.
template <class Word>
struct DoubleWord {
  Word high{};
  Word low{};

  constexpr DoubleWord() = default;
  // NOLINTNEXTLINE(misc-explicit-constructor): a double is a double-double
  constexpr DoubleWord(Word value) : high(value) {}
  constexpr DoubleWord(Word high_part, Word low_part) : high(high_part), low(low_part) {}

  // a + b, exactly.
  static constexpr DoubleWord sum(Word a, Word b) {
    const Word total = a + b;
    const Word from_b = total - a;
    return {total, (a - (total - from_b)) + (b - from_b)};
  }

  // a + b, exactly, for |a| >= |b|.
  static constexpr DoubleWord ordered_sum(Word a, Word b) {
    const Word total = a + b;
    return {total, b - (total - a)};
  }

  // a * b, exactly unless it underflows (Dekker).
  static constexpr DoubleWord product(Word a, Word b) {
    const DoubleWord x = halves(a);
    const DoubleWord y = halves(b);
    const Word total = a * b;
    return {total,
            ((x.high * y.high) - total + (x.high * y.low) + (x.low * y.high)) + (x.low * y.low)};
  }

  friend constexpr DoubleWord operator-(DoubleWord a) { return {-a.high, -a.low}; }

  // Within 4u^2.
  friend constexpr DoubleWord operator+(DoubleWord a, DoubleWord b) {
    const DoubleWord highs = sum(a.high, b.high);
    const DoubleWord lows = sum(a.low, b.low);
    const DoubleWord most = ordered_sum(highs.high, highs.low + lows.high);
    return ordered_sum(most.high, lows.low + most.low);
  }
  friend constexpr DoubleWord operator-(DoubleWord a, DoubleWord b) { return a + -b; }

  // Within 7u^2.
  friend constexpr DoubleWord operator*(DoubleWord a, DoubleWord b) {
    const DoubleWord highs = product(a.high, b.high);
    return ordered_sum(highs.high, highs.low + ((a.high * b.low) + (a.low * b.high)));
  }

  // Within 16u^2.
  friend constexpr DoubleWord operator/(DoubleWord a, DoubleWord b) {
    const Word quotient = a.high / b.high;
    return ordered_sum(quotient, (a - (b * quotient)).high / b.high);
  }

  friend constexpr auto operator<=>(const DoubleWord&, const DoubleWord&) = default;

 private:
  // Two parts of 26 bits each (Veltkamp).
  static constexpr DoubleWord halves(Word a) {
    const Word spread = a * (0x1p27 + 1);
    const Word upper = spread - (spread - a);
    return {upper, a - upper};
  }
};

using DoubleDouble = DoubleWord<double>;

// A bound on the relative error of any one operation here.
constexpr double kDoubleDoubleError = 0x1p-102;

// A word, exactly.
constexpr DoubleDouble to_double_double(u64 word) {
  return DoubleDouble::sum(static_cast<double>(word >> 32) * 0x1p32,
                           static_cast<double>(word & 0xffffffff));
}

// The square root of a > 0, by one step of Newton's method.
inline DoubleDouble square_root(DoubleDouble a) {
  const double root = std::sqrt(a.high);
  return DoubleDouble::sum(root, (a - DoubleDouble::product(root, root)).high / (2 * root));
}

// a * 2^exponent, exactly unless it leaves the range of doubles.
inline DoubleDouble times_power_of_two(DoubleDouble a, int exponent) {
  return {std::ldexp(a.high, exponent), std::ldexp(a.low, exponent)};
}

}  // namespace cyclotome
