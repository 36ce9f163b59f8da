#include "scheme/second_keys.hpp"

#include <algorithm>
#include <numeric>

#include "scheme/cost.hpp"

namespace cyclotome {

std::optional<KeyPlan> plan_second_keys(const Parameters& parameters, const Bounds& bounds) {
  constexpr size_t kMaxReaches = 16;
  const std::vector<u64>& q = parameters.chain.q;
  const Ladder ladder(q, parameters.chain.packed);
  std::vector<size_t> rungs = parameters.chain.levels;
  if (parameters.options.scheme == Scheme::kBfv) {
    rungs.resize(ladder.top());
    std::iota(rungs.begin(), rungs.end(), 1);
  }
  const auto noise = [&](const KeyPlan& plan) {
    const Digits digits(q, plan);
    return bounds.key_switch(digits.log_digits(prefix(plan.reach)), digits.log_p());
  };
  const SwitchCosts first(parameters, parameters.keys[0]);
  const auto total_cost = [&](const KeyPlan& plan) {
    const SwitchCosts second(parameters, plan);
    u64 cost = 0;
    for (const size_t rung : rungs) {
      const PrimeSet& primes = ladder.primes(rung);
      cost += std::min(first.cost(primes), second.cost(primes));
    }
    return cost;
  };

  const double most_noise = noise(parameters.keys[0]);
  u64 least_cost = total_cost(parameters.keys[0]);
  std::optional<KeyPlan> best;
  const size_t step = ((q.size() - 1) / kMaxReaches) + 1;
  for (size_t reach = step; reach < q.size(); reach += step) {
    // From the most digits down, as each try needs at least the special primes of the last.
    KeyPlan plan{reach, parameters.p(), {}};
    size_t borrowed = reach;
    std::vector<size_t> counts = digit_counts(reach);
    std::ranges::reverse(counts);
    for (const size_t digits : counts) {
      plan.shape.digits = digits;
      while (noise(plan) > most_noise && borrowed < q.size()) plan.special.push_back(q[borrowed++]);
      if (noise(plan) > most_noise) break;
      if (const u64 cost = total_cost(plan); cost < least_cost) {
        std::tie(least_cost, best) = std::pair(cost, plan);
      }
    }
  }
  return best;
}

}  // namespace cyclotome
