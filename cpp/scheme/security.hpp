// The security table.
#pragma once

#include "base/types.hpp"

namespace cyclotome {

constexpr size_t kMinSecureDegree = 1024;

// The most bits that QP may have, for 128, 192 or 256 bits of security. It is 0 where no modulus is
// secure. Between two powers of two, it is that of the lower one, in proportion to n.
int modulus_limit(size_t n, i64 security);

}  // namespace cyclotome
