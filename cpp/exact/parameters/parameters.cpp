#include "exact/parameters/parameters.hpp"

#include <algorithm>
#include <utility>

namespace cyclotome::exact {

std::vector<u64> Parameters::public_primes() const {
  const bool scaled = options.bfv.encoding == Encoding::kRounded && !p().empty();
  return joined(chain.q, std::span(p()).first(scaled ? 1 : 0));
}

std::span<const size_t> Parameters::working_rungs() const {
  const auto products = static_cast<size_t>(options.circuit.depth.value_or(1));
  return std::span(chain.levels).first(std::clamp<size_t>(products, 1, chain.levels.size()));
}

Work Parameters::product_work(size_t k) const {
  if (options.scheme == Scheme::kBgv) return {.multiplications = 7 * k};
  return {.transforms = 14 * k, .multiplications = (9 * k * (k + 1)) + (16 * k)};
}

u64 Parameters::circuit_cost(const Ladder& ladder) const {
  const SwitchCosts switches(*this, keys[0]);
  u64 cost = 0;
  size_t above = ladder.top();
  for (const size_t rung : working_rungs()) {
    const PrimeSet& primes = ladder.primes(rung);
    cost += (2 * drop_work(ladder.primes(std::exchange(above, rung)), primes).cost(ring)) +
            product_work(primes.count()).cost(ring) + (2 * switches.cost(primes));
  }
  return cost;
}

}  // namespace cyclotome::exact
