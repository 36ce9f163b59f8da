#pragma once

#include "ckks/parameters/parameters.hpp"

namespace cyclotome::ckks {

// The cheapest parameters that meet the options, or a ParameterError that says what stands in the
// way. It times nothing, so every machine makes the same choice.
Parameters choose_parameters(const Options& options);

}  // namespace cyclotome::ckks
