// The formulas of the canonical noise model, derived in docs/noise.md.
//
// A bound is log2 of a bound on the canonical norm of v = [t * c(s)]_Q / t. That norm is at least
// the largest coefficient, sub-additive and sub-multiplicative, whatever the operands share.
#pragma once

#include <span>

#include "ring/ring.hpp"

namespace cyclotome {

// log2(2^a + 2^b)
double log_sum(double a, double b);

// BFV's auxiliary modulus may fall short of the working modulus by this many bits.
constexpr double kAuxiliarySlack = 1.0 / 64;

class Bounds {
 public:
  explicit Bounds(const RingShape& ring);

  // What rounding a ciphertext's parts adds.
  double rounding(size_t parts = 2) const;
  // What any plaintext adds: [f * m]_t / t has coefficients of at most 1/2.
  double message() const { return message_; }
  double fresh_secret() const;
  // For an encryption scaled down by a prime of log_p bits.
  double fresh_public(double log_p) const;
  // What a key switch adds, from the sizes of the digits present and of P.
  double key_switch(std::span<const double> log_digits, double log_p) const;
  // The most key switches in one rotation or automorphism, under the default keys.
  size_t rotation_switches() const { return rotation_switches_; }

  // Both operands' bounds are at the result's modulus.
  double bfv_tensor(double a, double b, u64 t) const;
  static double bgv_tensor(double a, double b, u64 t);

  // A ciphertext decrypts if its bound is below this.
  static double limit(double log_q, u64 t);

 private:
  // The deviations, at any root of unity, of an error, of the secret and of a rounding.
  double error_;
  double secret_;
  double uniform_;
  // Multiples of the deviation that no root passes: for a Gaussian, and for a product of two.
  double tail_;
  double product_tail_;
  double message_;
  size_t rotation_switches_;
};

}  // namespace cyclotome
