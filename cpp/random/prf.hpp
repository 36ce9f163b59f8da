#pragma once

#include <algorithm>
#include <vector>

#include "base/row.hpp"
#include "random/stream.hpp"

namespace cyclotome {

// A pseudorandom function from words to a stream (Bellare, Canetti and Krawczyk, FOCS 1996): the
// key of ChaCha20 and the next word as its nonce give the next key. No input may be a prefix of
// another.
class Cascade {
 public:
  Cascade() = default;
  explicit Cascade(std::span<const u64, 4> key) { std::ranges::copy(key, key_.begin()); }
  Cascade(const Cascade&) = default;
  Cascade& operator=(const Cascade&) = delete;
  ~Cascade() { wipe(key_.data(), sizeof key_); }

  Cascade& add(u64 word);
  // The length comes first.
  Cascade& add_all(std::span<const u64> words);
  Stream stream(u64 nonce = 0) const { return {key_, nonce}; }

 private:
  Seed key_{};
};

// A pseudorandom function from words and long rows to a stream, in constant time.
//
// Each row is first hashed to four words by NH, taken twice with its key shifted (Black et al.,
// UMAC, CRYPTO 1999). Two different rows collide with probability 2^-128, and the hashes stay
// secret. The lengths, the words and the hashes then go through a cascade.
class Prf {
 public:
  // For rows of n words, an even number. The keys come from the same cascade over the secret words,
  // which starts from zeros. That step alone takes ChaCha20's block function for a random one.
  Prf(std::span<const u64> secret, size_t n);

  Stream stream(std::span<const u64> words, const std::vector<SharedRow>& rows) const;

 private:
  Row keys_;  // NH's, and then the cascade's
};

}  // namespace cyclotome
