// How a prime splits a ring into slots, and how automorphisms move them.
#pragma once

#include <vector>

#include "base/types.hpp"

namespace cyclotome {

// The slots are the units modulo m, up to powers of the prime. The one at (i, j, ...) belongs to
// the product of the axes' generators to those powers.
struct Hypercube {
  struct Axis {
    size_t length;
    u64 generator;  // which is 1 modulo all of m's prime powers but one
  };

  std::vector<Axis> axes;  // in C order, and none of length 1 unless it is the only one
  size_t degree;           // of each slot, which is the order of the prime
};

// For a prime that does not divide m. 1 gives the units themselves.
Hypercube hypercube(u64 m, u64 prime);

// The prime whose power t is, if that gives this ring slots, or else 0.
u64 slot_prime(u64 m, u64 t);

}  // namespace cyclotome
