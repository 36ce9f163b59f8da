// The checks on loaded parameters and ciphertext states of BFV and BGV.
#pragma once

#include "exact/noise/noise_model.hpp"

namespace cyclotome::exact {

// Sets chain.levels from each level's primes. Throws a ParameterError unless the parameters are
// consistent, agree with their options, and are as secure as those claim.
Parameters validate_loaded(Parameters parameters, std::span<const std::vector<u64>> levels);

// Sets x.rung from these primes. Throws a FormatError if no ciphertext can have this state.
State validate_loaded(State x, const PrimeSet& primes, const NoiseModel& model);

}  // namespace cyclotome::exact
