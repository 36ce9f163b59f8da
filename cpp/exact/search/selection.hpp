// Parameter choice.
#pragma once

#include "exact/parameters/parameters.hpp"

namespace cyclotome::exact {

// The cheapest secure ring, primes and method of key switching that support the circuit. The choice
// is the same on every CPU. If there is none, a ParameterError says what would work.
Parameters choose_parameters(const Options& options);

}  // namespace cyclotome::exact
