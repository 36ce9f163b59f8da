// Integer polynomials as bytes: the form in which they enter and leave this library.
#pragma once

#include <NTL/ZZX.h>

#include <string>
#include <string_view>

namespace cyclotome::ntl {

// Coefficients, lowest first, each `width` bytes of little-endian two's complement.
struct Packed {
  std::string bytes;
  long width = 1;
};

// Throws std::invalid_argument unless the bytes are whole coefficients, within the size limits.
NTL::ZZX unpack(std::string_view bytes, long width);

// The first `count` coefficients, at a width that holds them all.
Packed pack(const NTL::ZZX& a, long count);

}  // namespace cyclotome::ntl
