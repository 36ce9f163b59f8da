// One row of a polynomial, not yet computed.
#pragma once

#include <array>

#include "ring/base.hpp"
#include "ring/ratio.hpp"
#include "ring/row_sum.hpp"

namespace cyclotome {

enum class Form : std::uint8_t { kCoefficients, kEvaluations };

// One row of a polynomial, held as a weighted sum of other rows, which may be coefficients or
// evaluations. Adding and scaling only edit the list of terms. Computing the row takes at most one
// transform, however many terms it has. So the roundings of a product, of a key switch and of an
// encryption merge into one pass, with every constant folded (MG, sections 3.1 and 3.3).
class LazyRow {
 public:
  // Zero. The prime must outlive the row.
  LazyRow(const Prime& prime, size_t n);
  LazyRow(const Prime& prime, Form form, RowSum sum);
  LazyRow(const Prime& prime, const SharedRow& row, Form form = Form::kEvaluations);

  LazyRow& operator+=(const LazyRow& other);
  LazyRow& operator*=(u64 weight);
  LazyRow& operator*=(const Ratio& weight) { return *this *= weight.modulo(prime_->modulus); }

  // Whether the evaluations need no transform, or one transform of a single unweighted row.
  bool is_cheap() const;
  kernels::PrefetchHint first_rows() const;
  // Names a row that will be read soon after this one is computed. It is only ever prefetched.
  void prefetch_next(const u64* row) { successor_ = row; }
  const u64* successor() const { return successor_; }

  // The result is secret if a term is.
  SharedRow compute(Form form = Form::kEvaluations, kernels::PrefetchHint hint = {}) const;
  // For a result that is safe to publish, such as an encryption.
  SharedRow publish(Form form = Form::kEvaluations) const {
    return compute(form, {}, Secrecy::kPublic);
  }

 private:
  const RowSum& side(Form form) const { return sides_[static_cast<size_t>(form)]; }
  SharedRow compute(Form form, kernels::PrefetchHint hint, Secrecy secrecy) const;
  void transform(Form to, u64* out, kernels::PrefetchHint hint) const;

  const Prime* prime_;
  std::array<RowSum, 2> sides_;
  const u64* successor_ = nullptr;
};

using LazyRows = std::vector<LazyRow>;

// Computes the rows in order. Each frees its terms when it is done, and prefetches those of the
// next. For `skip_reduction`, see kernels::PrefetchHint.
std::vector<SharedRow> compute(LazyRows rows, Form form, bool skip_reduction = false);

inline LazyRow operator+(LazyRow a, const LazyRow& b) { return std::move(a += b); }
inline LazyRow operator*(const Ratio& weight, LazyRow a) { return std::move(a *= weight); }
inline LazyRow operator-(LazyRow a, LazyRow b) { return std::move(a += b *= Ratio(-1)); }

}  // namespace cyclotome
