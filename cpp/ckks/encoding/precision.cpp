#include "ckks/encoding/precision.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "ckks/encoding/decoder.hpp"
#include "ring/reals/complex_fft.hpp"

namespace cyclotome::ckks {
namespace {

// Covers the roundings in these formulas, and the low part of a scale.
constexpr double kUpwards = 1 + 0x1p-40;

// The error of one slot, in an FFT on `size` slots of this magnitude. It is at most the 2-norm of
// all errors, and the 2-norm of the slots is at most sqrt(size) * magnitude. What comes before and
// after the FFT errs no more than `other_layers` further layers would.
template <class Number>
double fft_error(double magnitude, size_t size, int other_layers) {
  const int layers = std::countr_zero(size) + other_layers;
  return layers * ComplexFft::kLayerError<Number> * std::sqrt(static_cast<double>(size)) *
         magnitude;
}

// Doubles serve if their error is within an allowance. The bound counts the smaller of the two
// under either choice, so that it never falls as the magnitude grows.
struct FftChoice {
  FftChoice(double in_doubles, double in_double_doubles, double allowance)
      : precision(in_doubles <= allowance ? Precision::kDouble : Precision::kDoubleDouble),
        error(std::max(std::min(in_doubles, allowance), in_double_doubles)) {}

  Precision precision;
  double error;
};

// d coefficients within +-1/2 have values of at most 1 / (2 * sin(pi / 2d)), and d is 2 * period.
double rounding_error(size_t period, double scale) {
  return ((2 * static_cast<double>(period) / std::numbers::pi) + 0.071) / scale;
}

FftChoice encoding_fft(double magnitude, size_t period, double scale) {
  // One layer stands for the product with the scale, and for the bits below three limbs.
  return {fft_error<double>(magnitude, period, 1), fft_error<DoubleDouble>(magnitude, period, 1),
          rounding_error(period, scale) / 8};
}

}  // namespace

double encoding_error(double magnitude, size_t period, double scale) {
  if (magnitude == 0) return 0;
  return (rounding_error(period, scale) + encoding_fft(magnitude, period, scale).error) * kUpwards;
}

Precision encoding_precision(double magnitude, size_t period, double scale) {
  return encoding_fft(magnitude, period, scale).precision;
}

DecryptionBounds::DecryptionBounds(size_t n, double magnitude, double error, double least_error,
                                   size_t flood_bits) {
  // The other layers stand for MixedRadix::times on any number of primes, and for the scalings.
  const double largest = magnitude + error;
  const double claimed = std::max(error, least_error);
  const FftChoice fft(fft_error<double>(largest, n / 2, 4),
                      fft_error<DoubleDouble>(largest, n / 2, 64), claimed / 32);
  precision = fft.precision;
  deviation = std::ldexp(claimed + fft.error, static_cast<int>(flood_bits) - 3);
  const double before_float64 = error + fft.error + (kNoiseTail * deviation);
  error_bound = (before_float64 + (0x1p-53 * (magnitude + before_float64))) * kUpwards;
}

}  // namespace cyclotome::ckks
