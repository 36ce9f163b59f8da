#include "ntl/bytes.hpp"

#include <cstddef>
#include <iterator>
#include <stdexcept>

#include "ntl/limits.hpp"

namespace cyclotome::ntl {

NTL::ZZX unpack(std::string_view bytes, long width) {
  require_within("the width of a coefficient in bytes", width, 1, kMaxWidth);
  const long size = std::ssize(bytes);
  if (size % width != 0) {
    throw std::invalid_argument(std::to_string(size) + " bytes are not whole coefficients of " +
                                std::to_string(width) + " bytes");
  }
  const long count = size / width;
  require_within("the number of coefficients", count, 0, kMaxLength);
  require_room(count, width);

  const NTL::ZZ wrap = NTL::power2_ZZ(8 * width);
  const auto* in = reinterpret_cast<const unsigned char*>(bytes.data());
  NTL::ZZX a;
  a.SetLength(count);
  for (long i = 0; i < count; ++i, in += width) {
    NTL::ZZFromBytes(a[i], in, width);
    if (in[width - 1] >= 0x80) a[i] -= wrap;
  }
  a.normalize();
  return a;
}

Packed pack(const NTL::ZZX& a, long count) {
  const long width = (NTL::MaxBits(a) / 8) + 1;  // leaves a bit for the sign
  require_room(count, width);

  const NTL::ZZ wrap = NTL::power2_ZZ(8 * width);
  Packed packed{.bytes = std::string(static_cast<std::size_t>(count * width), '\0'),
                .width = width};
  auto* out = reinterpret_cast<unsigned char*>(packed.bytes.data());
  NTL::ZZ value;
  for (long i = 0; i < count; ++i, out += width) {
    value = NTL::coeff(a, i);
    if (NTL::sign(value) < 0) value += wrap;
    NTL::BytesFromZZ(out, value, width);
  }
  return packed;
}

}  // namespace cyclotome::ntl
