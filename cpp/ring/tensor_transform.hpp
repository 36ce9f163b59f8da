// The transform of any ring, one factor of m after another.
#pragma once

#include "ring/factors.hpp"
#include "ring/ring.hpp"

namespace cyclotome {

// Coefficients and evaluations both have an axis for each factor, in C order.
std::unique_ptr<const Transform> tensor_transform(const Modulus& prime,
                                                  std::span<const Factor> factors, size_t n);

}  // namespace cyclotome
