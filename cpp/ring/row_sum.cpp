#include "ring/row_sum.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace cyclotome {

RowSum::RowSum(const Modulus& modulus, size_t n, std::vector<Term> terms)
    : modulus_(modulus), n_(n), terms_(std::move(terms)) {
  std::erase_if(terms_, [](const Term& term) { return term.weight == 0; });
}

const RowSum::Term* RowSum::single() const {
  return terms_.size() == 1 && terms_[0].limit <= modulus_.value() ? terms_.data() : nullptr;
}

kernels::PrefetchHint RowSum::first_rows() const {
  const auto row = [&](size_t i) { return i < terms_.size() ? terms_[i].row->data() : nullptr; };
  return {row(0), row(1), false};
}

Secrecy RowSum::secrecy() const {
  Secrecy secrecy = Secrecy::kPublic;
  for (const Term& term : terms_) secrecy = std::max(secrecy, term.row->secrecy());
  return secrecy;
}

void RowSum::add(Term term) {
  if (term.weight != 0) terms_.push_back(std::move(term));
}

RowSum& RowSum::operator+=(const RowSum& other) {
  terms_.insert(terms_.end(), other.terms_.begin(), other.terms_.end());
  return *this;
}

RowSum& RowSum::operator*=(u64 weight) {
  if (weight == 0) terms_.clear();
  for (Term& term : terms_) term.weight = modulus_.multiply(term.weight, weight);
  return *this;
}

RowSum::Flat RowSum::flatten() const {
  Flat flat{std::vector<const u64*>(terms_.size()), std::vector<u64>(terms_.size()),
            modulus_.value()};
  for (size_t i = 0; i < terms_.size(); ++i) {
    flat.rows[i] = terms_[i].row->data();
    flat.weights[i] = terms_[i].weight;
    flat.limit = std::max(flat.limit, terms_[i].limit);
  }
  return flat;
}

void RowSum::write(u64* out) const {
  const u64 q = modulus_.value();
  const auto [rows, weights, limit] = flatten();
  const kernels::Table& table = kernels::select(limit, n_);
  const auto plain = [&](const Term& term) { return term.limit <= q && term.weight == 1; };
  const bool pair = rows.size() == 2 && weights[0] == 1;
  if (pair && limit == q && weights[1] == q - 1) {
    table.subtract(out, rows[0], rows[1], n_, q);
  } else if (pair && terms_[1].limit == 2 && limit <= 2 * q) {
    table.add_where(out, rows[0], rows[1], weights[1], n_, q);
  } else if ((pair || rows.size() == 3) && std::ranges::all_of(terms_, plain)) {
    // The last row goes first, since it may be `out`.
    table.add(out, rows.back(), rows[0], n_, q);
    if (!pair) table.add(out, out, rows[1], n_, q);
  } else {
    const kernels::Output output{out, weights.data(), kernels::divisor(modulus_)};
    table.weighted_sums(&output, 1, rows.data(), rows.size(), n_);
  }
}

}  // namespace cyclotome
