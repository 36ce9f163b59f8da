// Any cyclotomic ring, as the tensor product of those of m's prime powers.
#pragma once

#include "ring/ring.hpp"

namespace cyclotome {

std::shared_ptr<const Ring> tensor_ring(const RingShape& shape);

}  // namespace cyclotome
