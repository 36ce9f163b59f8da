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

// Writes the terms of the other form in this one, reading a single row in place where it can.
void LazyRow::transform(Form to, u64* out, kernels::Sequel sequel) const {
  const RowSum& sum = side(opposite(to));
  const RowSum::Term* term = sum.single();
  const Transform& transform = prime_->transform();
  prime_->transforms_run.fetch_add(1, std::memory_order_relaxed);
  // Longer rows that are fetched ahead push this one out of the cache.
  constexpr size_t kLongestFetched = 16384;
  if (sum.n() > kLongestFetched) sequel.first = sequel.second = nullptr;
  if (to == Form::kEvaluations && term != nullptr && term->weight == 1) {
    transform.forward(out, term->row->data(), sequel);
  } else if (to == Form::kEvaluations) {
    transform.forward_sum(out, sum, sequel);
  } else if (term != nullptr) {
    transform.inverse(out, term->row->data(), term->weight, sequel);
  } else {
    sum.write(out);
    transform.inverse(out, out, 1, sequel);
  }
}

bool LazyRow::is_ready() const {
  const RowSum::Term* term = side(Form::kCoefficients).single();
  return side(Form::kCoefficients).empty() ||
         (term != nullptr && term->weight == 1 && side(Form::kEvaluations).empty());
}

kernels::Sequel LazyRow::first_rows() const {
  const RowSum& coefficients = side(Form::kCoefficients);
  return (coefficients.empty() ? side(Form::kEvaluations) : coefficients).first_rows();
}

std::vector<SharedRow> compute(LazyRows rows, Form form, bool only_factors) {
  const auto first_read = [&](size_t i) {
    if (i < rows.size()) return rows[i].first_rows().first;
    return i == rows.size() ? rows.back().successor() : nullptr;
  };
  std::vector<SharedRow> computed(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const kernels::Sequel sequel{first_read(i + 1), first_read(i + 2), only_factors};
    computed[i] = LazyRow(std::move(rows[i])).compute(form, sequel);
  }
  return computed;
}

SharedRow LazyRow::compute(Form form, kernels::Sequel sequel) const {
  return compute(form, sequel, std::max(sides_[0].secrecy(), sides_[1].secrecy()));
}

SharedRow LazyRow::compute(Form form, kernels::Sequel sequel, Secrecy secrecy) const {
  const bool transforms = !side(opposite(form)).empty();
  const RowSum::Term* term = side(form).single();
  if (!transforms && term != nullptr && term->weight == 1) return term->row;

  const auto out = std::make_shared<Row>(side(form).n(), secrecy);
  RowSum sum = side(form);
  if (transforms) {
    transform(form, out->data(), sum.empty() ? sequel : sum.first_rows());
    if (sum.empty()) return out;
    sum.add({out, prime_->value(), 1});
  }
  sum.write(out->data());
  return out;
}

}  // namespace cyclotome
