// The prime-power factors of m, and the transform algorithm for each.
#pragma once

#include <vector>

#include "base/types.hpp"

namespace cyclotome {

struct Factor {
  enum class Method : std::uint8_t {
    kMatrix,      // a dense one
    kRader,       // a cyclic convolution, split into small matrices by `layers` of butterflies
    kNegacyclic,  // the transform of a power of two
    kBluestein,   // a convolution, padded for that transform
  };

  u64 prime;
  u64 power;
  size_t degree;  // phi(power)
  Method method;
  int layers;
  u64 root_order;  // the method also needs a root of unity of this order
  size_t cost;     // for each coefficient, in multiplications

  // The first two methods work on many columns at once, and the others on one line at a time.
  bool by_columns() const { return method == Method::kMatrix || method == Method::kRader; }
  // The exponent at which each position evaluates. For an odd prime, they are the powers of the
  // least primitive root, so that an automorphism is a cyclic shift.
  std::vector<u32> exponents() const;
};

// By rising primes, each with the method that costs least.
std::vector<Factor> factorize(u64 m);

// The least generator of the units modulo an odd prime power.
u64 primitive_root(const Factor& factor);

}  // namespace cyclotome
