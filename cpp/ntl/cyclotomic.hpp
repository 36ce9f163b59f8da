// The ring Z[X] / Phi_m in the power basis. Arithmetic is exact over the integers, so none of NTL's
// current moduli is ever set.
#pragma once

#include <NTL/ZZX.h>

#include <vector>

namespace cyclotome::ntl {

std::vector<long> prime_factors(long m);

// Operands may have any degree; results have degree below phi(m). Whatever is out of range throws
// std::invalid_argument.
class CyclotomicRing {
 public:
  explicit CyclotomicRing(long m);

  // phi(m).
  [[nodiscard]] long degree() const { return degree_; }
  // Phi_m, for m above 1.
  [[nodiscard]] NTL::ZZX modulus() const;

  [[nodiscard]] NTL::ZZX reduce(const NTL::ZZX& a) const;
  [[nodiscard]] NTL::ZZX multiply(const NTL::ZZX& a, const NTL::ZZX& b) const;

  // a(X^k), for k coprime to m.
  [[nodiscard]] NTL::ZZX automorphism(const NTL::ZZX& a, long k) const;

 private:
  // a(X^k) modulo X^m - 1, as m coefficients. k in [0, m].
  [[nodiscard]] NTL::vec_ZZ fold(const NTL::ZZX& a, long k) const;

  // m coefficients modulo Phi_m.
  [[nodiscard]] NTL::ZZX remainder(const NTL::vec_ZZ& a) const;

  long m_;
  long degree_;
  // For m > 1, Phi_m is the product of (1 - X^d)^mu(m/d) over d | m. These are the d with mu = 1
  // and with mu = -1.
  std::vector<long> numerator_;
  std::vector<long> denominator_;
};

}  // namespace cyclotome::ntl
