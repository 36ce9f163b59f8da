#include "ring/poly.hpp"

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"

namespace cyclotome {
namespace {

std::vector<const u64*> rows_at(const Prime& prime, std::span<const Poly> polys) {
  std::vector<const u64*> rows;
  for (const Poly& poly : polys) {
    require(poly.form() == Form::kEvaluations, "a product takes evaluations");
    rows.push_back(poly.row(prime)->data());
  }
  return rows;
}

}  // namespace

Poly::Poly(Base base, Form form, std::vector<SharedRow> rows)
    : base_(std::move(base)), form_(form), rows_(std::move(rows)) {
  require(rows_.size() == base_.size(), "a polynomial has a row for each prime");
}

Poly::Poly(Base base, Form form, const std::function<SharedRow(const Prime&)>& make_row)
    : base_(std::move(base)), form_(form), rows_(base_.size()) {
  for (size_t i = 0; i < rows_.size(); ++i) rows_[i] = make_row(base_[i]);
}

const SharedRow& Poly::row(const Prime& prime) const {
  const std::optional<size_t> index = base_.find(prime);
  if (!index) throw std::invalid_argument("the polynomial has no row for this prime");
  return rows_[*index];
}

Row product_sum(const Prime& prime, size_t n, std::span<const u64* const> a,
                std::span<const u64* const> b, Secrecy secrecy) {
  require(a.size() == b.size(), "a sum of products takes pairs");
  Row sum(n, secrecy);
  kernels::select(prime.value(), n)
      .product_sum(sum.data(), a.data(), b.data(), a.size(), n, kernels::divisor(prime.modulus));
  return sum;
}

Poly product_sum(const Base& base, std::span<const Poly> a, std::span<const Poly> b,
                 Secrecy secrecy) {
  return {
      base, Form::kEvaluations, [&](const Prime& prime) {
        return share(product_sum(prime, base.n(), rows_at(prime, a), rows_at(prime, b), secrecy));
      }};
}

Poly product(const Base& base, const Poly& a, const Poly& b, Secrecy secrecy) {
  return product_sum(base, {&a, 1}, {&b, 1}, secrecy);
}

Poly permute(const Poly& a, const Permutation& sources) {
  require(a.form() == Form::kEvaluations && sources.size() == a.base().n(),
          "an automorphism permutes n evaluations");
  return {a.base(), a.form(), [&](const Prime& prime) {
            const Row& in = *a.row(prime);
            Row out(in.size(), in.secrecy());
            const u64* from = in.data();
            u64* to = out.data();
            for (const u32 source : sources) *to++ = from[source];
            return share(std::move(out));
          }};
}

Poly expand_seed(const Base& base, const Seed& seed) {
  return {base, Form::kEvaluations, [&](const Prime& prime) {
            Row row(base.n());
            sample_uniform(seed, prime.value(), row.words());
            return share(std::move(row));
          }};
}

}  // namespace cyclotome
