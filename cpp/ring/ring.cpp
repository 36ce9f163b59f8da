#include "ring/ring.hpp"

#include <numeric>

#include "base/errors.hpp"

namespace cyclotome {

Ring::Ring(const RingShape& shape, std::vector<u32> exponents)
    : shape_(shape), exponents_(std::move(exponents)), positions_(shape.m) {
  for (u32 i = 0; i < exponents_.size(); ++i) positions_[exponents_[i]] = i;
}

u32 Ring::position(u64 exponent) const { return positions_[exponent % shape_.m]; }

Permutation Ring::automorphism(u64 k) const {
  require(std::gcd(k, shape_.m) == 1, "an automorphism's exponent is coprime to m");
  Permutation sources(n());
  for (size_t i = 0; i < n(); ++i) sources[i] = position(exponents_[i] * (k % shape_.m));
  return sources;
}

}  // namespace cyclotome
