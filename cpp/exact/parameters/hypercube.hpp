// How a prime splits a ring into slots, and how automorphisms move them.
#pragma once

#include <vector>

#include "base/types.hpp"

namespace cyclotome::exact {

// The slots correspond to the group Z_m^* / <p>, for the prime p of t. This is that group as a
// grid: the slot at (i, j, ...) belongs to g_0^i * g_1^j * ..., for the axes' generators g.
struct Hypercube {
  struct Axis {
    size_t length;
    u64 generator;  // which is 1 modulo all of m's prime powers but one
  };

  std::vector<Axis> axes;  // in C order, and none of length 1 unless it is the only one
  size_t degree;           // of each slot, which is the order of the prime
};

// The prime must not divide m. A "prime" of 1 gives the grid of Z_m^* itself.
Hypercube hypercube(u64 m, u64 prime);

// The prime p if t = p^r and p does not divide m, so that the ring has slots. Otherwise 0.
u64 slot_prime(u64 m, u64 t);

}  // namespace cyclotome::exact
