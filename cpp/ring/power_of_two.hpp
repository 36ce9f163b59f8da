// The ring Z[X] / (X^n + 1) for a power of two n.
#pragma once

#include "ring/ring.hpp"

namespace cyclotome {

constexpr size_t kSmallestDegree = 4;
constexpr size_t kLargestDegree = kernels::kLongestTransform;

RingShape power_of_two_shape(size_t n);

std::shared_ptr<const Ring> power_of_two_ring(size_t n);

}  // namespace cyclotome
