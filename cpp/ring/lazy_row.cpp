#include "ring/lazy_row.hpp"

#include <algorithm>

namespace cyclotome {
namespace {

Form opposite(Form form) {
  return form == Form::kCoefficients ? Form::kEvaluations : Form::kCoefficients;
}

}  // namespace

LazyRow::LazyRow(const Prime& prime, size_t n)
    : prime_(&prime), sides_{RowSum(prime.modulus, n), RowSum(prime.modulus, n)} {}

LazyRow::LazyRow(const Prime& prime, Form form, RowSum sum) : LazyRow(prime, sum.n()) {
  sides_[static_cast<size_t>(form)] = std::move(sum);
}

LazyRow::LazyRow(const Prime& prime, const SharedRow& row, Form form)
    : LazyRow(prime, row->size()) {
  sides_[static_cast<size_t>(form)].add({row, prime.value(), 1});
}

LazyRow& LazyRow::operator+=(const LazyRow& other) {
  for (size_t i = 0; i < sides_.size(); ++i) sides_[i] += other.sides_[i];
  return *this;
}

LazyRow& LazyRow::operator*=(u64 weight) {
  for (RowSum& sum : sides_) sum *= weight;
  return *this;
}

// Transforms the terms that are not in the form `to`. A single term is read without a copy.
void LazyRow::transform(Form to, u64* out, kernels::PrefetchHint hint) const {
  const RowSum& sum = side(opposite(to));
  const RowSum::Term* term = sum.single();
  const Transform& transform = prime_->transform();
  prime_->transforms_run.fetch_add(1, std::memory_order_relaxed);
  // Longer rows that are fetched ahead push this one out of the cache.
  constexpr size_t kMaxPrefetchWords = 16384;
  if (sum.n() > kMaxPrefetchWords) hint.first = hint.second = nullptr;
  if (to == Form::kEvaluations && term != nullptr && term->weight == 1) {
    transform.forward(out, term->row->data(), hint);
  } else if (to == Form::kEvaluations) {
    transform.forward_sum(out, sum, hint);
  } else if (term != nullptr) {
    transform.inverse(out, term->row->data(), term->weight, hint);
  } else {
    sum.write(out);
    transform.inverse(out, out, 1, hint);
  }
}

bool LazyRow::is_cheap() const {
  const RowSum::Term* term = side(Form::kCoefficients).single();
  return side(Form::kCoefficients).empty() ||
         (term != nullptr && term->weight == 1 && side(Form::kEvaluations).empty());
}

kernels::PrefetchHint LazyRow::first_rows() const {
  const RowSum& coefficients = side(Form::kCoefficients);
  return (coefficients.empty() ? side(Form::kEvaluations) : coefficients).first_rows();
}

std::vector<SharedRow> compute(LazyRows rows, Form form, bool skip_reduction) {
  const auto first_read = [&](size_t i) {
    if (i < rows.size()) return rows[i].first_rows().first;
    return i == rows.size() ? rows.back().successor() : nullptr;
  };
  std::vector<SharedRow> computed(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const kernels::PrefetchHint hint{first_read(i + 1), first_read(i + 2), skip_reduction};
    computed[i] = LazyRow(std::move(rows[i])).compute(form, hint);
  }
  return computed;
}

SharedRow LazyRow::compute(Form form, kernels::PrefetchHint hint) const {
  return compute(form, hint, std::max(sides_[0].secrecy(), sides_[1].secrecy()));
}

SharedRow LazyRow::compute(Form form, kernels::PrefetchHint hint, Secrecy secrecy) const {
  const bool transforms = !side(opposite(form)).empty();
  const RowSum::Term* term = side(form).single();
  if (!transforms && term != nullptr && term->weight == 1) return term->row;

  const auto out = std::make_shared<Row>(side(form).n(), secrecy);
  RowSum sum = side(form);
  if (transforms) {
    transform(form, out->data(), sum.empty() ? hint : sum.first_rows());
    if (sum.empty()) return out;
    sum.add({out, prime_->value(), 1});
  }
  sum.write(out->data());
  return out;
}

}  // namespace cyclotome
