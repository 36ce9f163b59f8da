// Linear expressions in polynomials, and the scaling and base extension built on them.
#pragma once

#include <variant>
#include <vector>

#include "ring/lift.hpp"
#include "ring/poly.hpp"
#include "ring/ratio.hpp"

namespace cyclotome {

// A sum of polynomials and lifts with constant weights, not yet computed.
//
// Each row of the result takes at most one transform, however many terms there are and whatever
// their forms. That merges the roundings of a product, of a key switch and of an encryption into
// one pass, with every constant folded (MG, sections 3.1 and 3.3).
class Sum {
 public:
  Sum() = default;
  Sum(Poly poly);  // NOLINT(google-explicit-constructor): a polynomial is a sum of one term
  Sum(Lift lift);  // NOLINT(google-explicit-constructor)

  friend Sum operator+(Sum a, const Sum& b);
  friend Sum operator*(const Ratio& weight, Sum a);

  // The row of scale * sum. A polynomial needs a row at this prime unless its weight is 0 there.
  SharedRow row(const Prime& prime, size_t n, Form form, Secrecy secrecy, u64 scale = 1) const;
  Poly poly(const Base& base, Form form = Form::kEvaluations,
            Secrecy secrecy = Secrecy::kPublic) const;
  // The sum modulo the base, as integers. It is secret if a term is.
  Lift lift(const Base& base, Extension extension = Extension::kExact) const;

 private:
  struct Term {
    std::variant<Poly, Lift> value;
    Ratio weight;
  };

  Secrecy secrecy() const;

  std::vector<Term> terms_;
};

Sum operator+(Sum a, const Sum& b);
Sum operator*(const Ratio& weight, Sum a);
inline Sum operator-(Sum a, const Sum& b) { return std::move(a) + (Ratio(-1) * b); }

// round(multiplier * To/From * x) modulo To, for x modulo From and any two bases (KPZ, Appendix E).
// It drops primes, switches to another base, and scales a product by t/P. Exact but for ties, as
// Extension::kExact says.
Sum rescale(const Sum& x, const Base& from, const Base& to, i64 multiplier = 1);

// The evaluations over `to` of the integer polynomial that x stands for.
Poly extend(const Poly& x, const Base& to, Extension extension = Extension::kExact);

}  // namespace cyclotome
