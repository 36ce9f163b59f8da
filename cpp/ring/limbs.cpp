#include "ring/limbs.hpp"

#include <algorithm>
#include <bit>

#include "arith/nearest_rounding.hpp"
#include "base/errors.hpp"
#include "ring/short_row.hpp"

namespace cyclotome {
namespace {

// The highest limb may be longer than the others, as far as the fastest kernels allow.
constexpr double kMaxTopLimb = 0.99 * (u64{1} << kMaxFastPrimeBits);

// An integer below 2^51 in size as a two's-complement word. Unlike a cast, it has vector forms.
u64 to_word(double integer) {
  constexpr double kOffset = 0x1.8p52;
  return std::bit_cast<u64>(integer + kOffset) - std::bit_cast<u64>(kOffset);
}

// The multiples of `unit` that are nearest to the reals, which keep the exact remainders.
template <class Number>
Row take_multiples(RealRow<Number>& reals, double unit) {
  Row multiples(reals.size());
  const double inverse = 1 / unit;
  const std::span<u64> words = multiples.words();
  for (size_t i = 0; i < words.size(); ++i) {
    const DoubleDouble x = reals[i];
    double multiple = nearest_integer(x.high * inverse);
    if constexpr (RealRow<Number>::kHasLow) {
      multiple += nearest_integer((x.high - (multiple * unit) + x.low) * inverse);
    }
    reals.set(i, DoubleDouble::sum(x.high - (multiple * unit), x.low));
    words[i] = to_word(multiple);
  }
  return multiples;
}

Row spread_over(Row words, size_t length) {
  if (words.size() == length) return words;
  Row spread(length);
  std::ranges::fill(spread.words(), 0);
  for (size_t i = 0, step = length / words.size(); i < words.size(); ++i) {
    spread[i * step] = words[i];
  }
  return spread;
}

}  // namespace

RowSum Limbs::modulo(const Modulus& modulus) const {
  RowSum sum = lifts.back().modulo(modulus);
  for (size_t i = lifts.size() - 1; i-- > 0;) {
    sum *= modulus.reduce(u64{1} << kBits);
    sum += lifts[i].modulo(modulus);
  }
  if (shift > 0) sum *= modulus.pow(modulus.reduce(2), shift);
  return sum;
}

template <class Number>
Limbs round_to_limbs(RealRow<Number> reals, double bound, size_t length) {
  require(bound <= Limbs::kMaxRounded, "reals are rounded to at most three limbs");
  constexpr double kRadix = u64{1} << Limbs::kBits;
  int top = 0;
  for (; bound > kMaxTopLimb; ++top) bound /= kRadix;
  Limbs limbs;
  for (int i = top; i >= 0; --i) {
    Row limb = take_multiples(reals, std::ldexp(1.0, Limbs::kBits * i));
    limbs.lifts.emplace_back(spread_over(std::move(limb), length),
                             static_cast<u64>(i == top ? bound + 2 : kRadix));
  }
  std::ranges::reverse(limbs.lifts);
  return limbs;
}

template Limbs round_to_limbs(RealRow<double>, double, size_t);
template Limbs round_to_limbs(RealRow<DoubleDouble>, double, size_t);

RowAt evaluations(Limbs limbs) {
  return [limbs = std::move(limbs)](const Prime& prime) {
    return short_evaluations(limbs.modulo(prime.modulus), prime);
  };
}

LazyParts lazy(Limbs limbs) {
  return [limbs = std::move(limbs)](const Prime& prime) {
    return LazyRows{{prime, Form::kCoefficients, limbs.modulo(prime.modulus)}};
  };
}

}  // namespace cyclotome
