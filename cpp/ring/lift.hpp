// Base conversion: a polynomial over the integers, in a form that reduces modulo anything.
#pragma once

#include <vector>

#include "ring/poly.hpp"

namespace cyclotome {

enum class Precision : std::uint8_t {
  // The representative in (-Q/2, Q/2]. The overflow is rounded in doubles (Halevi, Polyakov and
  // Shoup), so a value within k^2 * 2^-52 * Q of either end may come out at the other.
  kExact,
  // The representative in [0, Q), plus u * Q for some u in [0, k) (BEHZ's fast conversion).
  kApproximate,
};

// Holds x = sum(y_i * Q/q_i) - v * Q as the rows y_i = x / (Q/q_i) mod q_i and the overflow v.
class Lift {
 public:
  // Each of the parts modulo the base, as integers.
  static std::vector<Lift> of(const LazyParts& parts, const Base& base,
                              Precision precision = Precision::kExact);
  // Signed coefficients in [-limit, limit), for a limit of at most 2^60. Constant time.
  Lift(const Row& integers, u64 limit);

  // The coefficients modulo anything.
  RowSum modulo(const Modulus& modulus) const;
  LazyRow at(const Prime& prime) const {
    return {prime, Form::kCoefficients, modulo(prime.modulus)};
  }

  // weight * x at each prime of `to`, in order. A long lift converts to all of them at once, so
  // that its rows are read from memory once and not for each prime.
  LazyRows spread(const Base& to, const Ratio& weight = 1) const;

 private:
  std::vector<RowSum::Term> terms(const Modulus& modulus, u64 weight) const;

  Lift(std::vector<u64> moduli, std::vector<SharedRow> rows, Precision precision);

  std::vector<u64> moduli_;
  std::vector<SharedRow> rows_;
  SharedRow overflow_;  // none in an approximate lift
};

// Base extension: the integers that the parts stand for modulo From, at the primes of To.
LazyParts extend(const LazyParts& parts, const Base& from, const Base& to,
                 Precision precision = Precision::kExact);

// round(multiplier * To/From * x) modulo To, for parts modulo From and any two bases (KPZ, Appendix
// E). It drops primes, switches to another base, and scales a product by t/P. Exact but for ties,
// as Precision::kExact says.
LazyParts rescale(LazyParts parts, const Base& from, const Base& to, i64 multiplier = 1);

}  // namespace cyclotome
