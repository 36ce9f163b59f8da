#include "model/security.hpp"

#include <array>
#include <bit>

namespace cyclotome {

// For a uniform ternary secret and an error deviation of 3.19, at n = 2^10 to 2^17. Bossuat et al.,
// Security Guidelines for Implementing Homomorphic Encryption (ePrint 2024/463), Table 5.2.
int modulus_limit(size_t n, i64 security) {
  static constexpr std::array<std::array<int, 8>, 3> kLimits = {{
      {26, 53, 106, 214, 430, 868, 1747, 3523},
      {0, 36, 73, 147, 297, 597, 1199, 2411},
      {0, 27, 56, 114, 230, 462, 929, 1866},
  }};
  if (n < kMinSecureDegree) return 0;
  const size_t column = std::bit_floor(n);
  const int bits =
      kLimits.at((security - 128) / 64).at(std::countr_zero(column / kMinSecureDegree));
  return static_cast<int>(bits * n / column);
}

std::vector<RingShape> power_of_two_rings(const ModulusOptions& moduli) {
  std::vector rings = {ring_shape(2 * kMinSecureDegree)};
  while (moduli.security && rings.back().n < kMaxDegree) {
    rings.push_back(ring_shape(2 * rings.back().m));
  }
  return rings;
}

}  // namespace cyclotome
