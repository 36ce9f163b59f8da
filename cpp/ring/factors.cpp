#include "ring/factors.hpp"

#include <algorithm>
#include <bit>

#include "arith/primes.hpp"
#include "ring/power_of_two.hpp"

namespace cyclotome {
namespace {

using Method = Factor::Method;

constexpr size_t kLanes = 8;  // fixed, so that every CPU picks the same method
constexpr size_t kMaxColumn = 4096;
constexpr size_t kMinVectorLine = 128;
constexpr size_t kMaxUnsplit = 4;

// A cost is in multiplications for each coefficient: 1 for a layer of a power-of-two transform, and
// k for a matrix of size k.
Factor cheapest(u64 prime, u64 power, size_t columns) {
  const size_t degree = power - (power / prime);
  const auto way = [&](Method method, int layers, u64 root_order, size_t cost) {
    return Factor{prime, power, degree, method, layers, root_order, cost};
  };
  if (prime == 2 && (columns == 1 || degree >= kMinVectorLine)) {
    return way(Method::kNegacyclic, 0, 1, std::countr_zero(degree) + (columns == 1 ? 0 : 4));
  }
  if (degree == 1) return way(Method::kMatrix, 0, 1, 0);

  std::vector<Factor> ways;
  const auto by_columns = [&](Method method, int layers, size_t cost) {
    if (degree > kMaxColumn || degree >> layers > kernels::kMaxMatrix) return;
    const size_t idle = columns < kLanes ? kLanes / columns : 1;
    ways.push_back(way(method, layers, u64{1} << layers, (cost + (degree >> layers)) * idle));
  };
  by_columns(Method::kMatrix, 0, 4);
  if (prime == power) {
    int layers = 0;
    while ((degree >> layers) % 2 == 0 && degree >> layers > kMaxUnsplit) ++layers;
    by_columns(Method::kRader, layers, 5 + (2 * layers));
  }
  const size_t padded = std::bit_ceil(2 * (power - 1));
  if (prime != 2 && padded >= kMinVectorLine) {
    const size_t cost = (padded * ((2 * std::countr_zero(padded)) + 8) / degree) + 24;
    ways.push_back(way(Method::kBluestein, 0, 2 * padded, cost));
  }
  return std::ranges::min(ways, {}, &Factor::cost);
}

}  // namespace

std::vector<u32> Factor::exponents() const {
  if (prime == 2) return negacyclic_order(degree);
  const u64 generator = primitive_root(*this);
  std::vector<u32> powers = {1};
  while (powers.size() < degree) powers.push_back(powers.back() * generator % power);
  return powers;
}

std::vector<Factor> factorize(u64 m) {
  const size_t n = ring_degree(m);
  std::vector<Factor> factors;
  for (const u64 prime : prime_factors(m)) {
    u64 power = prime;
    while (m % (power * prime) == 0) power *= prime;
    factors.push_back(cheapest(prime, power, n / (power - (power / prime))));
  }
  return factors;
}

u64 primitive_root(const Factor& factor) {
  const Modulus modulus(factor.power);
  u64 g = 2;
  while (g % factor.prime == 0 || order(g, modulus, factor.degree) < factor.degree) ++g;
  return g;
}

}  // namespace cyclotome
