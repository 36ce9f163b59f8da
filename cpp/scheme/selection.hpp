// Parameter choice.
#pragma once

#include "scheme/parameters.hpp"

namespace cyclotome {

// The secure ring, primes and method of key switching that hold the circuit at the least cost.
// The choice is the same on every CPU. Throws a ParameterError that says what would work.
Parameters choose_parameters(const Options& options);

}  // namespace cyclotome
