// A weighted sum of rows modulo one modulus, gathered term by term and computed in one pass.
#pragma once

#include <vector>

#include "arith/modulus.hpp"

namespace cyclotome {

class RowSum {
 public:
  RowSum(const Modulus& modulus, size_t n) : modulus_(modulus), n_(n), limit_(modulus.value()) {}

  const Modulus& modulus() const { return modulus_; }
  size_t size() const { return rows_.size(); }

  // The row's words are below `limit`, and the weight is below the modulus.
  void add(const u64* row, u64 limit, u64 weight);
  // `out` may be one of the rows.
  void write(u64* out) const;

 private:
  Modulus modulus_;
  size_t n_;
  u64 limit_;  // the largest so far
  std::vector<const u64*> rows_;
  std::vector<u64> weights_;
};

}  // namespace cyclotome
