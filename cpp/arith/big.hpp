// The few computations on whole multiword integers, on GMP.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "base/row.hpp"

namespace cyclotome {

// The factors of a, and then those of b.
inline std::vector<u64> joined(std::span<const u64> a, std::span<const u64> b) {
  std::vector<u64> all(a.begin(), a.end());
  all.insert(all.end(), b.begin(), b.end());
  return all;
}

// log2 of one word.
inline double log2_of(u64 value) { return std::log2(static_cast<double>(value)); }

// The exact bit length of the product.
int product_bits(std::span<const u64> factors);

// The sum of the factors' logarithms, in their order.
double log2_product(std::span<const u64> factors);

// log2 of max(1, |round(x / divisor)|) for the largest of the centred integers x. rows[i] holds
// them modulo primes[i].
double log2_largest_quotient(std::span<const u64> primes, std::span<const SharedRow> rows,
                             u64 divisor);

}  // namespace cyclotome
