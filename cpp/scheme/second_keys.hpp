// A second set of evaluation keys, with fewer digits, for the lower levels (MG, section 3.6).
#pragma once

#include <optional>

#include "scheme/bounds.hpp"

namespace cyclotome {

// The primes that those levels have lost join P. MG take new special primes instead, which needs a
// second secret and a switch to it. Here both sets stay within the one modulus QP, so they can
// share the secret. The second set is no noisier than the first. None if no such set is cheaper.
std::optional<KeyPlan> plan_second_keys(const Parameters& parameters, const Bounds& bounds);

}  // namespace cyclotome
