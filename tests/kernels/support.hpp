// Plain arithmetic and inputs for the kernels' test and benchmark.
#pragma once

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "arith/primes.hpp"
#include "base/row.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome::testing {

using kernels::Table;
using Words = std::vector<u64>;

inline u64 times(u64 a, u64 b, u64 q) { return static_cast<u64>(u128{a} * b % q); }

inline u64 power(u64 base, u64 exponent, u64 q) {
  if (exponent == 0) return 1;
  return times(power(times(base, base, q), exponent / 2, q), exponent % 2 == 1 ? base : 1, q);
}

inline u64 random_word() {
  static std::mt19937_64 generator(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat
  return generator();
}

inline Words random_words(size_t n, u64 limit) {
  Words words(n);
  for (u64& word : words) word = random_word() % limit;
  return words;
}

inline kernels::Divisor divisor(u64 q) { return kernels::divisor(Modulus(q)); }

// The largest prime below `limit` that has a transform of length n, or 0.
inline u64 prime_below(u64 limit, size_t n) { return largest_prime(2, limit, 2 * n).value_or(0); }

// One set's transforms modulo q.
class Transforms {
 public:
  Transforms(const Table& table, u64 q, size_t n)
      : table_(&table),
        q_(q),
        n_(n),
        root_(smallest_root(Modulus(q), 2 * n)),
        root_of_minus_one_(power(root_, n / 2, q)),
        values_(n),
        quotients_(n) {
    u64 w = 1;
    for (size_t i = 0; i < n; ++i, w = times(w, root_, q)) values_[reversed(i)] = w;
    table.multipliers(values_.data(), quotients_.data(), n, q);
  }

  // Where position i evaluates.
  u64 point(size_t i) const { return power(root_, (2 * reversed(i)) + 1, q_); }

  void forward(u64* out, const u64* in, kernels::PrefetchHint hint = {}) const {
    table_->forward(out, in, n_, q_, {values_.data(), quotients_.data()}, hint);
  }

  void forward_sum(u64* out, const std::vector<const u64*>& rows, const Words& weights,
                   kernels::PrefetchHint hint) const {
    table_->forward_sum({out, weights.data(), divisor(q_)}, rows.data(), rows.size(), n_,
                        {values_.data(), quotients_.data()}, hint);
  }

  void inverse(u64* out, const u64* in, u64 scale, kernels::PrefetchHint hint = {}) const {
    table_->inverse(out, in, n_, q_, {values_.data(), quotients_.data()},
                    kernels::multiplier(*table_, scale, q_),
                    kernels::multiplier(*table_, times(scale, root_of_minus_one_, q_), q_), hint);
  }

 private:
  size_t reversed(size_t i) const {
    return reverse_bits(static_cast<u32>(i), std::countr_zero(n_));
  }

  const Table* table_;
  u64 q_;
  size_t n_;
  u64 root_;
  u64 root_of_minus_one_;
  Row values_;
  Row quotients_;
};

}  // namespace cyclotome::testing
