// The noise that each step of the schemes leaves, as docs/noise.md derives it. A bound is log2 of a
// bound on a norm of v = [t * c(s)]_Q / t.
#pragma once

#include "scheme/norm.hpp"
#include "scheme/parameters.hpp"

namespace cyclotome {

// The auxiliary modulus of KPZ's products may fall short of the working one by this many bits.
constexpr double kAuxiliarySlack = 1.0 / 64;

class Bounds {
 public:
  Bounds(const RingShape& ring, const Options& options);

  const Norm& norm() const { return *norm_; }
  double rounding(size_t parts = 2) const { return norm_->rounding(parts); }
  // An encryption whose message has log_weight bits more than a rounded one. A public one is scaled
  // down by a prime of log_p bits, unless that is 0 or the encoding is the floor.
  double fresh_secret(double log_weight) const;
  double fresh_public(double log_weight, double log_p) const;
  // The larger of them, under any modulus.
  double worst_fresh(double log_p) const;
  // What a key switch adds, from the sizes of the digits present and of P: before its rounding, and
  // in all. With no P there is no rounding.
  double key_errors(std::span<const double> log_digits, double log_p) const;
  double key_switch(std::span<const double> log_digits, double log_p) const;
  // The most key switches in one rotation, under the default keys.
  size_t rotation_switches() const { return rotation_switches_; }

  // Both operands' bounds are at the result's modulus, of `primes` primes.
  double bfv_tensor(double a, double b, u64 t, size_t primes) const;
  double bgv_tensor(double a, double b, u64 t) const;

  // The most that a change of the factor multiplies the noise by.
  double correction() const;

  // A ciphertext decrypts if its bound is below this.
  static double limit(double log_q, u64 t);

 private:
  Options options_;
  std::shared_ptr<const Norm> norm_;
  size_t rotation_switches_;
};

}  // namespace cyclotome
