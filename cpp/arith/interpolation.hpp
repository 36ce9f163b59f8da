// The polynomial through values at consecutive integers.
#pragma once

#include <vector>

#include "arith/modulus.hpp"
#include "base/threads.hpp"

namespace cyclotome {

// The coefficients, lowest first, of the polynomial of least degree that is values[i] at first + i,
// modulo a prime of at least values.size(). All lie in [0, t). The time grows as the
// size to the power 1.6.
std::vector<u64> interpolate(std::vector<u64> values, u64 first, const Modulus& t,
                             const Tick& tick = {});

}  // namespace cyclotome
