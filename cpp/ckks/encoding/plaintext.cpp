#include "ckks/encoding/plaintext.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "arith/nearest_rounding.hpp"
#include "base/errors.hpp"
#include "ring/reals/complex_fft.hpp"
#include "ring/short_row.hpp"

namespace cyclotome::ckks {

// No coefficient exceeds magnitude * scale. Where that outgrows three limbs, the polynomial is
// encoded at a scale that is 2^shift times smaller, and multiplied by that power.
template <class Number>
Limbs Plaintext::encode_in(DoubleDouble scale, size_t length) const {
  constexpr int kMaxSlotBits = 512;  // larger slots shrink first, so that products cannot overflow
  const int slot_bits = std::ilogb(std::max(magnitude_, std::numeric_limits<double>::min())) + 1;
  const int shift =
      std::max(0, slot_bits + std::ilogb(scale.high) + 2 - std::ilogb(Limbs::kMaxRounded));
  const int excess = std::max(0, slot_bits - kMaxSlotBits);
  const double shrink = std::ldexp(1.0, -excess);
  const DoubleDouble factor = times_power_of_two(scale, excess - shift);

  const size_t size = period();
  const ComplexFft& fft = ComplexFft::of_size(size);
  const u32* positions = fft.slot_positions().data();
  RealRow<Number> row(2 * size);
  const Number weight = row.nearest(times_power_of_two(factor, -std::countr_zero(size)));
  const auto place = [&](const Row& slots, size_t first) {
    const double* values = slots.reals().data();
    for (size_t j = 0; j < size; ++j) row.set(first + positions[j], values[j] * shrink * weight);
  };
  place(*real_, 0);
  if (imaginary_) {
    place(*imaginary_, size);
  } else {
    for (size_t j = 0; j < size; ++j) row.set(size + j, 0);
  }
  fft.inverse(row);

  const double bound = magnitude_ * shrink * factor.high * (1 + 0x1p-30);
  Limbs limbs = round_to_limbs(std::move(row), bound, length);
  limbs.shift = shift;
  return limbs;
}

Limbs Plaintext::encode(DoubleDouble scale, size_t length) const {
  require(scale.high > 0 && scale.high < 0x1p400, "a scale is positive and below 2^400");
  const RoundingToNearest rounding;
  return encoding_precision(magnitude_, period(), scale.high) == Precision::kDouble
             ? encode_in<double>(scale, length)
             : encode_in<DoubleDouble>(scale, length);
}

std::unique_ptr<Plaintext> Plaintext::as_constant(bool caches) const {
  auto constant = std::make_unique<Plaintext>(n_, real_, imaginary_, magnitude_);
  constant->caches_ = caches;
  return constant;
}

size_t Plaintext::rows_held() const {
  return ((period() * (is_real() ? 1 : 2)) + rows_.words() + n_ - 1) / n_;
}

LazyParts Plaintext::message(DoubleDouble scale) const { return lazy(encode(scale, n_)); }

RowAt Plaintext::multiplier(DoubleDouble scale, const Base& base) const {
  require(base.n() == n_, "a plaintext is used in its own ring");
  const size_t length = std::max(2 * period(), std::min(n_, kMinShortRow));
  const auto evaluate = [&] { return evaluations(encode(scale, length)); };
  return caches_ ? rows_.get(scale, base, evaluate) : evaluate();
}

Poly Plaintext::poly(DoubleDouble scale, const Base& base) const {
  return from_short_rows(base, multiplier(scale, base));
}

}  // namespace cyclotome::ckks
