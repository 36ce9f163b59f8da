// A weighted sum of rows modulo one modulus, gathered term by term and computed in one pass.
#pragma once

#include <vector>

#include "arith/modulus.hpp"
#include "base/row.hpp"
#include "kernels/table.hpp"

namespace cyclotome {

class RowSum {
 public:
  struct Term {
    SharedRow row;
    u64 limit;  // every word of the row is below this
    u64 weight;
  };

  // The terms as the kernels take them.
  struct Flat {
    std::vector<const u64*> rows;
    std::vector<u64> weights;
    u64 limit;  // the largest of the terms' and the modulus
  };

  RowSum(const Modulus& modulus, size_t n) : modulus_(modulus), n_(n) {}
  RowSum(const Modulus& modulus, size_t n, std::vector<Term> terms);

  size_t n() const { return n_; }
  bool empty() const { return terms_.empty(); }
  // The only term, if there is just one and its row is reduced.
  const Term* single() const;
  kernels::PrefetchHint first_rows() const;
  Secrecy secrecy() const;
  Flat flatten() const;

  // Weights are below the modulus. A term of weight 0 costs nothing.
  void add(Term term);
  RowSum& operator+=(const RowSum& other);
  RowSum& operator*=(u64 weight);

  // `out` may be the last row.
  void write(u64* out) const;

 private:
  Modulus modulus_;
  size_t n_;
  std::vector<Term> terms_;
};

}  // namespace cyclotome
