// The security table.
#pragma once

#include "base/types.hpp"

namespace cyclotome {

constexpr size_t kMinSecureDegree = 1024;

// The most bits that QP may have, for 128, 192 or 256 bits of security, or 0 if no modulus is
// secure. If n is no power of two, the limit of the next lower one is scaled in proportion to n.
int modulus_limit(size_t n, i64 security);

}  // namespace cyclotome
