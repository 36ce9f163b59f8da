// Any small cyclotomic ring, by dense matrices in the power basis.
//
// Running the ring and RLWE layers on it shows that they assume nothing about X^n + 1.
#pragma once

#include "ring/ring.hpp"

namespace cyclotome {

// For m from 3 to 256.
std::shared_ptr<const Ring> naive_ring(u64 m);

}  // namespace cyclotome
