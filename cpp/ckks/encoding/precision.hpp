// How far encoding and decryption may move a slot. Every bound here is on the complex absolute
// value, in the units of the slots, and grows with each argument but the scale. All arguments are
// public, and so is the choice between doubles and double-doubles that they make.
#pragma once

#include <cstdint>

#include "base/types.hpp"

namespace cyclotome::ckks {

enum class Precision : std::uint8_t { kDouble, kDoubleDouble };

// The worst case for `period` slots of this magnitude: the rounding of 2 * period coefficients,
// about 0.64 * period / scale, and the error of the FFT. Zeros are encoded exactly.
double encoding_error(double magnitude, size_t period, double scale);
// Doubles, as long as their error is at most an eighth of that rounding.
Precision encoding_precision(double magnitude, size_t period, double scale);

// What decryption does to a ciphertext in a ring of degree n, whose exact values are within
// `magnitude` and whose noise over the scale is within `error`. `least_error` is the bound of one
// rescaling's rounding, over the same scale.
struct DecryptionBounds {
  DecryptionBounds(size_t n, double magnitude, double error, double least_error, size_t flood_bits);

  Precision precision;  // doubles, as long as their error is small beside the ciphertext's
  double deviation;     // of the Gaussian noise that is added to each slot
  // On the result: `error`, the FFT's error, the noise's tail and the rounding to float64. That is
  // about (1 + 1.2 * 2^flood_bits) * error + 2^-53 * magnitude.
  double error_bound;
};

}  // namespace cyclotome::ckks
