#pragma once

#include <memory>
#include <span>

#include "ring/ring.hpp"

namespace cyclotome {

// log2(2^a + 2^b)
double log_sum(double a, double b);

enum class NormKind : std::uint8_t {
  // The canonical-embedding norm, times the ring's coefficient ratio. It bounds every coefficient,
  // and is sub-additive and sub-multiplicative even for dependent operands.
  kCanonical,
  // The largest coefficient, with KPZ's expansion factor for a product. That factor is an
  // observation on random operands, and not a bound.
  kExpansion,
};

// KPZ's delta = 2 * sqrt(n), extended to other rings.
double expansion_factor(const RingShape& ring);

// A norm in which noise is measured. Each method gives log2 of a bound on the norm of one of the
// random polynomials that RLWE schemes produce. docs/internals/noise.md derives them.
class Norm {
 public:
  virtual ~Norm() = default;

  // r0 + r1 * s, and + r2 * s^2 for three parts, with each r uniform in [-1/2, 1/2].
  virtual double rounding(size_t parts) const = 0;
  // The same, with each r a sum of `count` terms that are uniform in [0, 1].
  virtual double overflow(size_t parts, size_t count) const = 0;
  // The constant polynomial 1.
  virtual double one() const = 0;
  // Any polynomial with coefficients of at most 1/2.
  virtual double message() const = 0;
  virtual double error() const = 0;
  // The noise of a public-key encryption: e0 + e1 * s + e * u.
  virtual double public_errors() const = 0;
  // The sum of digit * e, for digits that are uniform modulo numbers of these sizes.
  virtual double digit_errors(std::span<const double> log_digits) const = 0;
  // The largest factor by which a product with this polynomial multiplies a norm. Not a logarithm.
  virtual double of_plaintext(const Ring& ring, std::span<const i64> coefficients) const = 0;

  // The noise that a key switch adds: digit_errors / P, plus a rounding error unless P is 1.
  double key_switch(std::span<const double> log_digits, double log_p) const {
    const double errors = digit_errors(log_digits) - log_p;
    return log_p == 0 ? errors : log_sum(errors, rounding(2));
  }
};

// For a secret and keys that are sums over so many parties. Several need the canonical norm.
std::unique_ptr<const Norm> make_norm(NormKind kind, const RingShape& ring, i64 parties = 1);

// log2 of a bound on the canonical norm of a sum of one flood from each party, whose coefficients
// are uniform in [-1, 1].
double sum_of_floods(const RingShape& ring, i64 parties);

}  // namespace cyclotome
