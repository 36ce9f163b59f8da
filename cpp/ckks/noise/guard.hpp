#pragma once

#include "ckks/noise/noise_model.hpp"

namespace cyclotome::ckks {

// x completed, or a NoiseBudgetError if it could overflow its modulus or pass the tolerance, unless
// the parameters have no guard. `operation` is a noun, such as "product".
State checked(const NoiseModel& model, const State& x, const char* operation);

// Throws a NoiseBudgetError if a result at this stage, once rescaled, would lie below `last_level`.
void check_level(const NoiseModel& model, size_t stage, size_t last_level, const char* operation);

// Throws a NoiseBudgetError unless the level of this stage has products.
void check_products(const NoiseModel& model, size_t stage);

}  // namespace cyclotome::ckks
