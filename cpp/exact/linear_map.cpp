#include "exact/linear_map.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cyclotome::exact {

std::vector<SwitchPlan> LinearMaps::plan(std::span<const State> inputs, const LevelPolicy& policy,
                                         const Tick& tick) const {
  check(inputs.size());
  for (const State& x : inputs) {
    require(x.parts == 2 && x.stage() == inputs[0].stage(), "a map's inputs are at one stage");
  }

  const NoiseModel& model = policy.model();
  const u64 scale = model.plain_scale(policy.drop_before_product(inputs[0]));
  const double worst_norm = model.worst_norm(inputs[0].t);
  std::vector<SwitchPlan> plans;
  for (const Map& map : maps) {
    MapWeights weights{.by_input = std::vector<double>(inputs.size()), .as_separate = mode.manual};
    weights.giant_steps = std::ranges::count_if(map, [](const auto& x) { return x.exponent != 1; });
    for (const GiantStep& giant : map) {
      for (const auto& [baby, plaintext] : giant.terms) {
        const double norm = plaintext != nullptr ? plaintext->norm(scale, model) : worst_norm;
        weights.by_input[babies[baby].input] += norm;
        if (babies[baby].exponent != 1) weights.switched += norm;
        if (tick) tick();
      }
    }
    SwitchPlan& plan = plans.emplace_back(policy.linear_map(inputs, weights));
    if (mode.then_drop) plan.result = policy.drop_to_best_modulus(plan.result);
  }
  return plans;
}

}  // namespace cyclotome::exact
