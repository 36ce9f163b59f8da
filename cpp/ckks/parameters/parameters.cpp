#include "ckks/parameters/parameters.hpp"

#include <algorithm>

namespace cyclotome::ckks {

u64 Parameters::circuit_cost() const {
  const SwitchCosts switches(*this, keys[0]);
  u64 cost = 0;
  for (size_t i = 0; i < working_levels(); ++i) {
    const PrimeSet& primes = levels[i].primes;
    const PrimeSet& next = levels[std::min(i + 1, levels.size() - 1)].primes;
    cost += tensor_work(primes.count()).cost(ring) + (2 * switches.cost(primes)) +
            merged_drop_work(primes, next).cost(ring);
  }
  return cost;
}

DoubleDouble prime_ratio(std::span<const u64> q, const PrimeSet& above, const PrimeSet& below) {
  DoubleDouble ratio = 1;
  for (const u64 prime : members(q, below & ~above)) ratio = ratio / to_double_double(prime);
  for (const u64 prime : members(q, above & ~below)) ratio = ratio * to_double_double(prime);
  return ratio;
}

Level level_above(const Level& next, std::span<const u64> q, const PrimeSet& primes,
                  std::optional<double> plain_scale) {
  const DoubleDouble product = next.scale * prime_ratio(q, primes, next.primes);
  if (plain_scale) return {primes, product / *plain_scale, *plain_scale, false};
  const DoubleDouble scale = square_root(product);
  return {primes, scale, scale, true};
}

std::vector<Level> make_levels(const Chain& chain, const FreeScales& scales) {
  const Ladder ladder(chain);
  std::vector levels = {last_level(ladder.primes(chain.levels.back()), scales.last)};
  for (size_t i = scales.plain.size(); i-- > 0;) {
    levels.push_back(
        level_above(levels.back(), chain.q, ladder.primes(chain.levels[i]), scales.plain[i]));
  }
  std::ranges::reverse(levels);
  return levels;
}

FreeScales free_scales(std::span<const Level> levels) {
  FreeScales scales{{}, levels.back().scale.high};
  for (const Level& level : levels.first(levels.size() - 1)) {
    scales.plain.push_back(level.has_products ? std::nullopt
                                              : std::optional(level.plain_scale.high));
  }
  return scales;
}

}  // namespace cyclotome::ckks
