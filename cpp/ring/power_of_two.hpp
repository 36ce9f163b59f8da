// The ring Z[X] / (X^n + 1) for a power of two n.
#pragma once

#include "ring/ring.hpp"

namespace cyclotome {

// The odd exponents at which the transform evaluates, in its order.
std::vector<u32> negacyclic_order(size_t n);
std::unique_ptr<const Transform> negacyclic_transform(const Modulus& prime, size_t n);
// For any odd modulus, with a root whose n-th power is -1.
std::unique_ptr<const Transform> negacyclic_transform(const Modulus& q, u64 root, size_t n);

std::shared_ptr<const Ring> power_of_two_ring(const RingShape& shape);

}  // namespace cyclotome
