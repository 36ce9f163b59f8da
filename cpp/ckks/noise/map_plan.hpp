#pragma once

#include "ckks/noise/noise_model.hpp"
#include "model/map_steps.hpp"

namespace cyclotome::ckks {

using LinearMaps = MapSteps<Plaintext>;

// The state of each map's result, at the next level. The inputs are rescaled, and at one level.
std::vector<State> plan_maps(const NoiseModel& model, std::span<const State> inputs,
                             const LinearMaps& maps);

}  // namespace cyclotome::ckks
