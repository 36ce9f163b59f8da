// The few computations on whole multiword integers, on GMP.
#pragma once

#include <span>

#include "base/row.hpp"

namespace cyclotome {

// The exact bit length of the product.
int product_bits(std::span<const u64> factors);

// The sum of the factors' logarithms, in their order.
double log2_product(std::span<const u64> factors);

// log2 of max(1, |round(x / divisor)|) for the largest of the centred integers x. rows[i] holds
// them modulo primes[i].
double log2_largest_quotient(std::span<const u64> primes, std::span<const SharedRow> rows,
                             u64 divisor);

}  // namespace cyclotome
