// The transform of any odd prime power, as a convolution (Bluestein).
#pragma once

#include "ring/factors.hpp"
#include "ring/ring.hpp"

namespace cyclotome {

std::unique_ptr<const Transform> bluestein_transform(const Modulus& prime, const Factor& factor);

}  // namespace cyclotome
