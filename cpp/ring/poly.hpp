// Polynomials in RNS form: computed (Poly) and lazy (LazyParts).
#pragma once

#include <functional>
#include <vector>

#include "ring/lazy_row.hpp"

namespace cyclotome {

// A polynomial's row of evaluations at any prime that it has.
using RowAt = std::function<SharedRow(const Prime&)>;

// An immutable polynomial: a row for each prime of its base, by default in evaluation (NTT) form.
// Copies share the rows.
class Poly {
 public:
  Poly(Base base, std::vector<SharedRow> rows, Form form = Form::kEvaluations);
  // Makes each row from its prime, on any thread.
  Poly(Base base, const RowAt& make_row);

  const Base& base() const { return base_; }
  // The prime must be in the base.
  const SharedRow& row(const Prime& prime) const { return rows_[base_.index(prime)]; }
  RowAt rows() const {
    return [self = *this](const Prime& prime) { return self.row(prime); };
  }
  LazyRow at(const Prime& prime) const { return {prime, row(prime), form_}; }

 private:
  Base base_;
  std::vector<SharedRow> rows_;
  Form form_ = Form::kEvaluations;
};

// The polynomial whose rows these are. They may be short (see short_row.hpp).
Poly from_short_rows(const Base& base, const RowAt& rows);

// Polynomials that are not yet computed, such as a ciphertext's parts (c0, c1): a function from a
// prime to their rows modulo it. An operation composes these into a chain, which runs one prime at
// a time, so that rows and twiddles stay in the cache from step to step. Each call may do real
// work, so a chain asks for each prime once. Different primes may run on different threads.
using LazyParts = std::function<LazyRows(const Prime&)>;

LazyParts lazy(std::vector<Poly> parts);
// Lazy parts from rows that are already made, waiting[i] at base[i]. Each prime can be asked for
// once, so that the rows are freed as they are used.
LazyParts take_once(Base base, std::vector<LazyRows> waiting);
LazyParts scale(LazyParts parts, Ratio weight);
// a + b, part by part. The shorter operand is padded with zeros.
LazyParts add(LazyParts a, LazyParts b);
// Runs the chain. The rows are marked public, and so are not wiped: the result must not be secret.
std::vector<Poly> compute(const LazyParts& parts, const Base& base, Form form = Form::kEvaluations);
// The rows of each part, from a function that makes those of all parts at one prime.
std::vector<std::vector<SharedRow>> rows_by_part(
    const Base& base, const std::function<std::vector<SharedRow>(size_t)>& rows_at);

// addend + the sum of a[i] * b[i], over rows of evaluations. It is secret if a factor is. The rows
// of b may be short (see short_row.hpp).
struct Products {
  std::vector<SharedRow> a;
  std::vector<SharedRow> b;
  SharedRow addend = nullptr;
};

// Computes several such sums in one pass over their shared factors.
LazyRows product_sums(const Prime& prime, const std::vector<Products>& sums);
// Turns the terms of each sum into its addend, in one pass.
void add_up(const Prime& prime, std::vector<Products>& sums);
LazyRow product(const Prime& prime, const SharedRow& a, const SharedRow& b);

// The evaluations of a(X^k), from the ring's permutation for k.
SharedRow permute(const Row& a, const Permutation& sources);
LazyParts permute(LazyParts parts, const Permutation& sources);  // which must outlive them

// Expands a public seed to a uniform row, in evaluation form.
SharedRow expand_seed(const Seed& seed, const Prime& prime, size_t n);

}  // namespace cyclotome
