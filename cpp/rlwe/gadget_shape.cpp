#include "rlwe/gadget_shape.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "arith/big.hpp"
#include "base/errors.hpp"

namespace cyclotome::rlwe {
namespace {

double largest_group_bits(std::span<const u64> primes, size_t count) {
  double largest = 0;
  for (const auto run : split_evenly(primes, count)) largest = std::max(largest, log2_product(run));
  return largest;
}

}  // namespace

std::vector<std::span<const u64>> split_evenly(std::span<const u64> primes, size_t count) {
  require(count >= 1 && count <= primes.size(), "each digit needs a prime");
  std::vector<std::span<const u64>> groups;
  for (size_t left = count; left > 0; --left) {
    groups.push_back(primes.first((primes.size() + left - 1) / left));
    primes = primes.subspan(groups.back().size());
  }
  return groups;
}

size_t piece_count(u64 prime, int base_bits) {
  return base_bits == 0 ? 1 : (std::bit_width(prime) + base_bits - 1) / base_bits;
}

// A coefficient is a sum of digits * n * spread products of two centred residues, or fewer.
double exact_bits(const RingShape& ring, std::span<const u64> q, std::span<const u64> p,
                  const GadgetShape& shape) {
  return largest_group_bits(q, shape.digits) + largest_group_bits(joined(q, p), shape.key_digits) +
         std::log2(static_cast<double>(2 * shape.digits * ring.n * ring.spread));
}

}  // namespace cyclotome::rlwe
