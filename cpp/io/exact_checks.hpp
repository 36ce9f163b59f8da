// The checks on loaded parameters and ciphertext states of BFV and BGV.
#pragma once

#include "exact/noise/noise_model.hpp"

namespace cyclotome::exact {

// Completes the chain with the levels that have these primes. Throws a ParameterError unless the
// whole is consistent, agrees with its options, and is as secure as they claim.
Parameters validate_loaded(Parameters parameters, std::span<const std::vector<u64>> levels);

// Completes the state with the rung of these primes. Throws a FormatError if it is impossible.
State validate_loaded(State x, const PrimeSet& primes, const NoiseModel& model);

}  // namespace cyclotome::exact
