#include "base/bytes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

u64 little_endian(u64 word) {
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

// These two move eight bytes, or what is left at the end.
void put(u64 word, std::span<std::uint8_t>& out) {
  word = little_endian(word);
  if (out.size() >= sizeof word) {
    std::memcpy(out.data(), &word, sizeof word);
  } else {
    std::copy_n(reinterpret_cast<const std::uint8_t*>(&word), out.size(), out.data());
  }
  out = out.subspan(std::min(out.size(), sizeof word));
}

u64 take(Bytes& in) {
  u64 word = 0;
  if (in.size() >= sizeof word) {
    std::memcpy(&word, in.data(), sizeof word);
  } else {
    std::ranges::copy(in, reinterpret_cast<std::uint8_t*>(&word));
  }
  in = in.subspan(std::min(in.size(), sizeof word));
  return little_endian(word);
}

// For a count from 1 to 64.
u64 shift_right(u64 word, size_t count) { return word >> (count - 1) >> 1; }

}  // namespace

void pack_bits(std::span<const u64> words, size_t bits, std::span<std::uint8_t> out) {
  require(out.size() == packed_size(words.size(), bits), "packed words fill their bytes");
  // Eight words take `bits` whole bytes. Each store also holds the bits left over from the last.
  while (bits <= 56 && words.size() >= 8 && out.size() >= bits + sizeof(u64)) {
    u64 last = 0;
    for (size_t i = 0; i < 8; ++i) {
      const size_t held = i * bits % 8;
      last |= words[i] << held;
      const u64 stored = little_endian(last);
      std::memcpy(&out[i * bits / 8], &stored, sizeof stored);
      last >>= (held + bits) / 8 * 8;
    }
    words = words.subspan(8);
    out = out.subspan(bits);
  }
  u64 pending = 0;
  size_t held = 0;
  for (const u64 word : words) {
    pending |= word << held;
    if (held + bits >= 64) {
      put(pending, out);
      pending = shift_right(word, 64 - held);
    }
    held = (held + bits) % 64;
  }
  put(pending, out);
}

void ByteReader::unpack(std::span<u64> words, size_t bits) {
  const size_t size = packed_size(words.size(), bits);
  if (size > bytes_.size()) expect(size);
  Bytes in = bytes_.first(size);
  bytes_ = bytes_.subspan(size);

  const u64 mask = ~u64{0} >> (64 - bits);
  // Eight words take `bits` whole bytes, and one load holds any of them.
  while (bits <= 56 && words.size() >= 8 && in.size() >= bits + sizeof(u64)) {
    for (size_t i = 0; i < 8; ++i) {
      u64 word = 0;
      std::memcpy(&word, &in[i * bits / 8], sizeof word);
      words[i] = (little_endian(word) >> (i * bits % 8)) & mask;
    }
    words = words.subspan(8);
    in = in.subspan(bits);
  }
  u64 pending = 0;
  size_t held = 0;
  for (u64& word : words) {
    if (held < bits) {
      const u64 next = take(in);
      word = (pending | (next << held)) & mask;
      pending = shift_right(next, bits - held);
    } else {
      word = pending & mask;
      pending = shift_right(pending, bits);
    }
    held = (held - bits) % 64;
  }
  if (pending != 0) throw FormatError("its padding bits are not zero");
}

void ByteReader::read(std::span<u64> words, size_t bits, u64 limit) {
  unpack(words, bits);
  u64 all_below = ~u64{0};
  for (const u64 word : words) all_below &= word - limit;
  if (all_below >> 63 == 0) throw FormatError(text("a residue is not below its modulus, ", limit));
}

u64 ByteReader::word(size_t bits) {
  u64 word = 0;
  unpack({&word, 1}, bits);
  return word;
}

void ByteReader::expect(size_t size) const {
  if (size == bytes_.size()) return;
  throw FormatError(text("a record has ", bytes_.size(), " bytes where ", size, " are due"));
}

}  // namespace cyclotome
