#include "ckks/noise/map_plan.hpp"

namespace cyclotome::ckks {

// A baby step stays modulo QP, so it has the key's errors but no rounding. A giant step has both,
// at the product's scale, and on the special primes of the baby steps.
std::vector<State> plan_maps(const NoiseModel& model, std::span<const State> inputs,
                             const LinearMaps& maps) {
  maps.check(inputs.size());
  const size_t stage = inputs[0].stage;
  const DoubleDouble scale = model.level(stage).plain_scale;
  const double giant_step =
      model.rounding(stage + 1) + (model.key_switch(stage).errors / model.scale(stage + 1).high);

  std::vector<State> images;
  for (const auto& [input, k] : maps.babies)
    images.push_back(k == 1 ? inputs[input] : model.add_key_errors(inputs[input]));

  std::vector<State> results;
  for (const LinearMaps::Map& map : maps.maps) {
    State sum{stage + 1, 2, true, 0, 0};
    for (const LinearMaps::GiantStep& giant : map) {
      for (const auto& [baby, plaintext] : giant.terms) {
        require(plaintext != nullptr, "a linear map takes plaintexts");
        const PlainBounds factor = model.factor(*plaintext, scale);
        sum = NoiseModel::add(sum, NoiseModel::multiply_plain(images[baby], factor, stage + 1));
      }
      if (giant.exponent != 1) sum.error += giant_step;
    }
    results.push_back(model.round_to(sum, stage + 2));
  }
  return results;
}

}  // namespace cyclotome::ckks
