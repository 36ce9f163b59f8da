// Random words from ChaCha20 (RFC 8439).
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>

#include "base/types.hpp"

namespace cyclotome {

// A 256-bit key, as little-endian words.
using Seed = std::array<u64, 4>;

class Stream {
 public:
  static constexpr size_t kBatchWords = 128;

  // The block counter starts at 0, and the cipher's nonce is 32 zero bits and then `nonce`.
  Stream(const Seed& key, u64 nonce);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // Takes whole batches, and discards what is left of the last.
  void fill(std::span<u64> words);
  Seed seed();

 private:
  void fill_batches(u64* out, size_t count);

  std::array<u32, 16> state_;
};

// Hands out streams that never repeat. Each is keyed afresh by the operating system, so there is no
// state for threads or a fork to share. With a fixed seed, a counter gives their nonces instead.
class Entropy {
 public:
  explicit Entropy(std::optional<Seed> insecure_seed = std::nullopt) : seed_(insecure_seed) {}

  Stream stream() const;
  bool is_seeded() const { return seed_.has_value(); }

 private:
  std::optional<Seed> seed_;
  mutable std::atomic<u64> streams_given_ = 0;
};

}  // namespace cyclotome
