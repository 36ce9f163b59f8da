// Parameters that come from outside, with their primes already chosen.
#pragma once

#include "scheme/ladder.hpp"

namespace cyclotome {

// Completes the chain with the levels that have these primes. Throws a ParameterError unless the
// whole is sound, agrees with its options, and is as secure as they claim.
Parameters admit(Parameters parameters, std::span<const std::vector<u64>> levels);

// The primes of each level.
std::vector<std::vector<u64>> level_primes(const Chain& chain);

}  // namespace cyclotome
