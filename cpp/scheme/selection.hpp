// Parameter choice.
#pragma once

#include "scheme/parameters.hpp"

namespace cyclotome {

// The smallest secure ring that holds the circuit, and in it the primes and digits of least cost.
// The choice is the same on every CPU. Throws a ParameterError that says what would work.
Parameters choose_parameters(const Options& options);

}  // namespace cyclotome
