// One row of a polynomial, not yet computed.
#pragma once

#include <array>

#include "ring/base.hpp"
#include "ring/ratio.hpp"
#include "ring/row_sum.hpp"

namespace cyclotome {

enum class Form : std::uint8_t { kCoefficients, kEvaluations };

// A sum of rows in both forms, with constant weights. Computing it takes at most one transform,
// however many terms it has. That merges the roundings of a product, of a key switch and of an
// encryption into one pass, with every constant folded (MG, sections 3.1 and 3.3).
class LazyRow {
 public:
  // Zero. The prime must outlive the row.
  LazyRow(const Prime& prime, size_t n);
  LazyRow(const Prime& prime, Form form, RowSum sum);
  LazyRow(const Prime& prime, const SharedRow& row, Form form = Form::kEvaluations);

  LazyRow& operator+=(const LazyRow& other);
  LazyRow& operator*=(u64 weight);
  LazyRow& operator*=(const Ratio& weight) { return *this *= weight.modulo(prime_->modulus); }

  // Whether the evaluations take no transform, or else nothing but one.
  bool is_ready() const;
  kernels::Sequel first_rows() const;
  // Names a row that will be read soon after this one is computed. It is only ever prefetched.
  void precede(const u64* row) { successor_ = row; }
  const u64* successor() const { return successor_; }

  // The result is secret if a term is.
  SharedRow compute(Form form = Form::kEvaluations, kernels::Sequel sequel = {}) const;
  // For a result that is safe to publish, such as an encryption.
  SharedRow publish(Form form = Form::kEvaluations) const {
    return compute(form, {}, Secrecy::kPublic);
  }

 private:
  const RowSum& side(Form form) const { return sides_[static_cast<size_t>(form)]; }
  SharedRow compute(Form form, kernels::Sequel sequel, Secrecy secrecy) const;
  void transform(Form to, u64* out, kernels::Sequel sequel) const;

  const Prime* prime_;
  std::array<RowSum, 2> sides_;
  const u64* successor_ = nullptr;
};

using LazyRows = std::vector<LazyRow>;

// Computes them in turn. Each frees its terms when it is done, and fetches those of the next. For
// `only_factors`, see kernels::Sequel.
std::vector<SharedRow> compute(LazyRows rows, Form form, bool only_factors = false);

inline LazyRow operator+(LazyRow a, const LazyRow& b) { return std::move(a += b); }
inline LazyRow operator*(const Ratio& weight, LazyRow a) { return std::move(a *= weight); }
inline LazyRow operator-(LazyRow a, LazyRow b) { return std::move(a += b *= Ratio(-1)); }

}  // namespace cyclotome
