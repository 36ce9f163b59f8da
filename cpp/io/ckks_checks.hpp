// The checks on CKKS parameters that were loaded.
#pragma once

#include "ckks/parameters/parameters.hpp"

namespace cyclotome::ckks {

// The parameters with their levels, which have these primes and follow from these scales. It is a
// ParameterError unless they meet their options, and the engine can work with them.
Parameters validate_loaded(Parameters parameters, std::span<const std::vector<u64>> levels,
                           const FreeScales& scales);

}  // namespace cyclotome::ckks
