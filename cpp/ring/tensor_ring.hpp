// Any cyclotomic ring, as the tensor product of those of m's prime powers.
#pragma once

#include "ring/factors.hpp"
#include "ring/ring.hpp"

namespace cyclotome {

std::shared_ptr<const Ring> tensor_ring(const RingShape& shape);

// Its transform takes one factor after another. Coefficients and evaluations both have an axis for
// each factor, in C order.
std::unique_ptr<const Transform> tensor_transform(const Modulus& prime,
                                                  std::span<const Factor> factors, size_t n);

// The transform of one odd prime power, as a convolution (Bluestein).
std::unique_ptr<const Transform> bluestein_transform(const Modulus& prime, const Factor& factor);

}  // namespace cyclotome
