// Polynomials in RNS form.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ring/base.hpp"

namespace cyclotome {

enum class Form : std::uint8_t { kCoefficients, kEvaluations };

using SharedRow = std::shared_ptr<const Row>;

inline SharedRow share(Row row) { return std::make_shared<const Row>(std::move(row)); }

// An immutable polynomial: a row of residues for each prime of its base. Copies share the rows.
class Poly {
 public:
  Poly(Base base, Form form, std::vector<SharedRow> rows);
  // Makes each row from its prime.
  Poly(Base base, Form form, const std::function<SharedRow(const Prime&)>& make_row);

  const Base& base() const { return base_; }
  Form form() const { return form_; }
  Secrecy secrecy() const { return rows_.empty() ? Secrecy::kPublic : rows_.front()->secrecy(); }
  // The prime must be in the base.
  const SharedRow& row(const Prime& prime) const;

 private:
  Base base_;
  Form form_;
  std::vector<SharedRow> rows_;
};

// The sum of a[i] * b[i] over rows of evaluations.
Row product_sum(const Prime& prime, size_t n, std::span<const u64* const> a,
                std::span<const u64* const> b, Secrecy secrecy);

// The sum of a[i] * b[i] over `base`, for polynomials in evaluation form that cover it.
Poly product_sum(const Base& base, std::span<const Poly> a, std::span<const Poly> b,
                 Secrecy secrecy = Secrecy::kPublic);

Poly product(const Base& base, const Poly& a, const Poly& b, Secrecy secrecy = Secrecy::kPublic);

// a(X^k) in evaluation form, from the ring's permutation for k.
Poly permute(const Poly& a, const Permutation& sources);

// The uniform polynomial that a public seed stands for, in evaluation form.
Poly expand_seed(const Base& base, const Seed& seed);

}  // namespace cyclotome
