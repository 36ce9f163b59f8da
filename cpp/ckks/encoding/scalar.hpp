#pragma once

#include <optional>

#include "arith/double_double.hpp"
#include "arith/modulus.hpp"

namespace cyclotome::ckks {

// The integer nearest to value * scale, for a public value of any finite size and a positive scale
// below 2^900. It is held as a mantissa of up to 120 bits and a power of two.
class ScaledInteger {
 public:
  ScaledInteger(double value, DoubleDouble scale);

  u64 modulo(const Modulus& q) const;
  // The integer itself, if it lies within +-2^62.
  std::optional<i64> small() const;
  // A bound on |integer / scale - value|. It is at most scalar_error(|value|, scale).
  double error() const { return error_; }

 private:
  u128 mantissa_ = 0;
  int exponent_ = 0;
  bool negative_ = false;
  double error_ = 0;
};

// A bound on that error for every value up to this magnitude.
double scalar_error(double magnitude, double scale);

}  // namespace cyclotome::ckks
