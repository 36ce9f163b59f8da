// The security table.
#pragma once

#include "base/types.hpp"

namespace cyclotome {

constexpr size_t kSmallestSecureDegree = 1024;

// The most bits that QP may have at a power of two n, for 128, 192 or 256 bits of security. It is 0
// where no modulus is secure.
int modulus_limit(size_t n, i64 security);

}  // namespace cyclotome
