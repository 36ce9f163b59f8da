// Words and rows as bytes, lowest bit first on every machine.
#pragma once

#include <span>

#include "base/types.hpp"

namespace cyclotome {

using Bytes = std::span<const std::uint8_t>;

// The bytes that `count` words of this width take.
constexpr size_t packed_size(size_t count, size_t bits) { return ((count * bits) + 7) / 8; }

// Writes words of up to 64 bits with no gaps, into exactly packed_size() bytes.
void pack_bits(std::span<const u64> words, size_t bits, std::span<std::uint8_t> out);

// Reads values from the front of untrusted bytes, and throws a FormatError for invalid ones.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : bytes_(bytes) {}

  // Words of this width, each below `limit`. Constant time, but for the final check.
  void read(std::span<u64> words, size_t bits, u64 limit);
  u64 word(size_t bits = 64);
  // Throws unless this many bytes are left.
  void expect(size_t size) const;

 private:
  void unpack(std::span<u64> words, size_t bits);

  Bytes bytes_;
};

}  // namespace cyclotome
