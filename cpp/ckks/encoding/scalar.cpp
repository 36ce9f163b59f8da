#include "ckks/encoding/scalar.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace cyclotome::ckks {

ScaledInteger::ScaledInteger(double value, DoubleDouble scale) : negative_(value < 0) {
  constexpr int kMantissaBits = 120;
  require(std::isfinite(value) && scale.high > 0 && scale.high < 0x1p900,
          "a scalar is finite, and a scale is positive and below 2^900");
  int exponent = 0;
  const DoubleDouble fraction = scale * std::frexp(std::abs(value), &exponent);
  if (fraction.high == 0) return;
  exponent_ = std::max(0, std::ilogb(fraction.high) + 1 + exponent - kMantissaBits);
  const DoubleDouble exact = times_power_of_two(fraction, exponent - exponent_);

  const double upper = std::round(exact.high);
  const DoubleDouble rest = DoubleDouble::sum(exact.high - upper, exact.low);
  const double lower = std::round(rest.high);
  const auto correction = static_cast<u128>(std::abs(lower));
  mantissa_ = static_cast<u128>(upper) + (lower < 0 ? -correction : correction);

  // The product of two doubles is exact.
  const bool exact_product = scale.low == 0 && exponent_ == 0 && exact.high >= 1;
  const double rounding = std::ldexp(std::abs((rest - lower).high) / scale.high, exponent_);
  error_ = std::min(
      scalar_error(std::abs(value), scale.high),
      (rounding * (1 + 0x1p-50)) + (exact_product ? 0 : kDoubleDoubleError * std::abs(value)));
}

u64 ScaledInteger::modulo(const Modulus& q) const {
  u64 residue = q.reduce_wide(mantissa_);
  if (exponent_ > 0) residue = q.multiply(residue, q.pow(q.reduce(2), exponent_));
  return negative_ ? q.negate(residue) : residue;
}

std::optional<i64> ScaledInteger::small() const {
  if (exponent_ > 0 || mantissa_ > u128{1} << 62) return std::nullopt;
  const auto size = static_cast<i64>(mantissa_);
  return negative_ ? -size : size;
}

double scalar_error(double magnitude, double scale) {
  if (magnitude == 0) return 0;
  return ((0.5 + 0x1p-50) / scale) + (kDoubleDoubleError * magnitude);
}

}  // namespace cyclotome::ckks
