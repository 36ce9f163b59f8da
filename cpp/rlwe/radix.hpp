// Digits within one prime, for BV key switching (KPZ, Appendix B.2.1).
#pragma once

#include "ring/poly.hpp"

namespace cyclotome::rlwe {

// Polynomials d_i whose sum of d_i * 2^(i * bits) is the centred row. A coefficient's digits are at
// most half the radix B in size, and negating it negates them. So they have mean 0, which the noise
// bound needs, and variance (B^2 + 2) / 12.
std::vector<LazyParts> cut(const LazyRow& row, const Prime& prime, int bits);

}  // namespace cyclotome::rlwe
