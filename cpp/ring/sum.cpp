#include "ring/sum.hpp"

#include <algorithm>

namespace cyclotome {
namespace {

// The terms of one row that have one form.
class Side {
 public:
  Side(const Prime& prime, size_t n) : sum_(prime.modulus, n) {}

  void add(const SharedRow& row, u64 weight) {
    sum_.add(row->data(), sum_.modulus().value(), weight);
    last_ = row;
    last_weight_ = weight;
  }

  RowSum& sum() { return sum_; }
  bool empty() const { return sum_.size() == 0; }
  // Whether the side is a multiple of one finished row.
  bool single() const { return sum_.size() == 1 && last_ != nullptr; }
  const SharedRow& row() const { return last_; }
  u64 weight() const { return last_weight_; }

 private:
  RowSum sum_;
  SharedRow last_;
  u64 last_weight_ = 0;
};

// Writes the side in the other form, reading a single row in place where the transform can.
void transform(Side& side, const Prime& prime, Form to, u64* out) {
  const bool in_place = side.single() && (to == Form::kCoefficients || side.weight() == 1);
  if (!in_place) side.sum().write(out);
  const u64* in = in_place ? side.row()->data() : out;
  if (to == Form::kEvaluations) {
    prime.transform->forward(out, in);
  } else {
    prime.transform->inverse(out, in, in_place ? side.weight() : 1);
  }
}

}  // namespace

Sum::Sum(Poly poly) { terms_.push_back({std::move(poly), 1}); }
Sum::Sum(Lift lift) { terms_.push_back({std::move(lift), 1}); }

Sum operator+(Sum a, const Sum& b) {
  a.terms_.insert(a.terms_.end(), b.terms_.begin(), b.terms_.end());
  return a;
}

Sum operator*(const Ratio& weight, Sum a) {
  for (Sum::Term& term : a.terms_) term.weight = term.weight * weight;
  return a;
}

SharedRow Sum::row(const Prime& prime, size_t n, Form form, Secrecy secrecy, u64 scale) const {
  Side coefficients(prime, n);
  Side evaluations(prime, n);
  for (const Term& term : terms_) {
    const u64 weight = prime.modulus.multiply(term.weight.modulo(prime.modulus), scale);
    if (weight == 0) continue;
    if (const Poly* poly = std::get_if<Poly>(&term.value)) {
      (poly->form() == Form::kCoefficients ? coefficients : evaluations)
          .add(poly->row(prime), weight);
    } else {
      std::get<Lift>(term.value).add_to(coefficients.sum(), weight);
    }
  }
  Side& same = form == Form::kCoefficients ? coefficients : evaluations;
  Side& other = form == Form::kCoefficients ? evaluations : coefficients;
  if (other.empty() && same.single() && same.weight() == 1) return same.row();

  Row out(n, secrecy);
  if (!other.empty()) {
    transform(other, prime, form, out.data());
    if (same.empty()) return share(std::move(out));
    same.sum().add(out.data(), prime.value(), 1);
  }
  same.sum().write(out.data());
  return share(std::move(out));
}

Poly Sum::poly(const Base& base, Form form, Secrecy secrecy) const {
  return {base, form, [&](const Prime& prime) { return row(prime, base.n(), form, secrecy); }};
}

Lift Sum::lift(const Base& base, Extension extension) const {
  const auto source = [&, secrecy = secrecy()](const Prime& prime, u64 scale) {
    return row(prime, base.n(), Form::kCoefficients, secrecy, scale);
  };
  return {base, source, extension};
}

Secrecy Sum::secrecy() const {
  const bool secret = std::ranges::any_of(terms_, [](const Term& term) {
    return std::visit([](const auto& value) { return value.secrecy(); }, term.value) ==
           Secrecy::kSecret;
  });
  return secret ? Secrecy::kSecret : Secrecy::kPublic;
}

// With N the multiplier times the primes gained and D the primes lost, round(N * x / D) is
// (N * x - [N * x]_D) / D. At a prime that is gained, N * x vanishes.
Sum rescale(const Sum& x, const Base& from, const Base& to, i64 multiplier) {
  const Base lost = from - to;
  const Sum raised = (Ratio((to - from).values(), {}) * multiplier) * x;
  if (lost.size() == 0) return raised;
  return Ratio({}, lost.values()) * (raised - raised.lift(lost));
}

Poly extend(const Poly& x, const Base& to, Extension extension) {
  const Sum own = x;
  const Sum lifted = own.lift(x.base(), extension);
  return {to, Form::kEvaluations, [&](const Prime& prime) {
            const Sum& source = x.base().find(prime) ? own : lifted;
            return source.row(prime, to.n(), Form::kEvaluations, x.secrecy());
          }};
}

}  // namespace cyclotome
