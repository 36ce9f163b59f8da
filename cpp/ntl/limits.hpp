// Size limits. NTL is usually built to abort where it runs out of memory or of transform length, so
// every request is checked against these first. They admit n = 2^17 at the largest secure modulus.
#pragma once

#include <stdexcept>
#include <string>

namespace cyclotome::ntl {

inline constexpr long kMaxIndex = 1L << 20;        // m
inline constexpr long kMaxLength = 2 * kMaxIndex;  // coefficients of an operand
inline constexpr long kMaxWidth = 1L << 13;        // bytes of an operand's coefficient
inline constexpr long kMaxBytes = 1L << 29;        // bytes of any one polynomial

inline void require_within(const char* name, long long value, long long low, long long high) {
  if (low <= value && value <= high) return;
  throw std::invalid_argument(std::string(name) + " is " + std::to_string(value) +
                              ", but must be from " + std::to_string(low) + " to " +
                              std::to_string(high));
}

inline void require_room(long long length, long long width) {
  require_within("the size of a polynomial in bytes", length * width, 0, kMaxBytes);
}

}  // namespace cyclotome::ntl
