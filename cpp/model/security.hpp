// The security table.
#pragma once

#include "model/options.hpp"

namespace cyclotome {

constexpr size_t kMinSecureDegree = 1024;
constexpr int kNoLimit = 2 * kMaxPrimes * Modulus::kMaxBits;

// The most bits that QP may have, for 128, 192 or 256 bits of security, or 0 if no modulus is
// secure. If n is no power of two, the limit of the next lower one is scaled in proportion to n.
int modulus_limit(size_t n, i64 security);

// The same for the options' level of security, or kNoLimit if they have none.
inline int allowed_bits(const ModulusOptions& moduli, size_t n) {
  return moduli.security ? modulus_limit(n, *moduli.security) : kNoLimit;
}

// The rings X^n + 1 to choose from, in ascending order. Without security the smallest will do.
std::vector<RingShape> power_of_two_rings(const ModulusOptions& moduli);

}  // namespace cyclotome
