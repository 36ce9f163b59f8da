// The norms in which noise is bounded, and how large the random polynomials are in each.
#pragma once

#include <memory>
#include <span>

#include "ring/ring.hpp"

namespace cyclotome {

// log2(2^a + 2^b)
double log_sum(double a, double b);

// All sizes are in bits.
class Norm {
 public:
  virtual ~Norm() = default;

  // r0 + r1 * s, and + r2 * s^2 for three parts, with each r uniform in [-1/2, 1/2].
  virtual double rounding(size_t parts) const = 0;
  // The same, with each r a sum of `count` terms that are uniform in [0, 1].
  virtual double overflow(size_t parts, size_t count) const = 0;
  // The constant polynomial.
  virtual double one() const = 0;
  // Any polynomial with coefficients of at most 1/2.
  virtual double message() const = 0;
  virtual double error() const = 0;
  // e0 + e1 * s + e * u
  virtual double public_errors() const = 0;
  // The sum of digit * e, for digits that are uniform modulo numbers of these sizes.
  virtual double digit_errors(std::span<const double> log_digits) const = 0;
  // What a BFV product multiplies an operand's noise by, if the other's c(s)/Q is within `phase`.
  virtual double bfv_growth(double log_t, double phase) const = 0;
  virtual double bgv_tensor(double log_t, double a, double b) const = 0;
  // What a product with this plaintext multiplies any noise by, at most. Not in bits.
  virtual double of_plaintext(const Ring& ring, std::span<const i64> coefficients) const = 0;
  // How far below its bound a leveled product takes the noise to be.
  virtual double cushion() const = 0;
};

// The canonical-embedding norm, times the ring's coefficient ratio. It is at least the largest
// coefficient, sub-additive and sub-multiplicative, whatever the operands share.
std::unique_ptr<const Norm> canonical_norm(const RingShape& ring);
// The largest coefficient, with KPZ's expansion factor 2 * sqrt(n) for a product. That is an
// observation on random operands, and no bound.
std::unique_ptr<const Norm> expansion_norm(const RingShape& ring);

}  // namespace cyclotome
