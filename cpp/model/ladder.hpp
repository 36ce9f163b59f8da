#pragma once

#include <bitset>

#include "model/rlwe_parameters.hpp"

namespace cyclotome {

// Bit i stands for the chain's prime i.
using PrimeSet = std::bitset<kMaxPrimes>;

inline PrimeSet prefix(size_t count) { return ~(~PrimeSet() << count); }

std::vector<u64> members(std::span<const u64> q, const PrimeSet& primes);

// The moduli that a ciphertext can have. Each is a "rung": a set of ciphertext primes, numbered by
// size from 1 up to all of Q. Normally rung k is the first k primes. On a packed ladder, the first
// few primes are small, and any subset of them may be present. A step between rungs is then much
// smaller than a prime, and the other primes can all be large (MG, section 3.7; KPZ, Remark 5.1).
class Ladder {
 public:
  static constexpr size_t kMaxSwapped = 4;

  Ladder(std::span<const u64> q, bool packed);
  explicit Ladder(const Chain& chain) : Ladder(chain.q, chain.packed) {}

  size_t top() const { return rungs_.size(); }
  const PrimeSet& primes(size_t rung) const { return rungs_[rung - 1].primes; }
  double log_q(size_t rung) const { return rungs_[rung - 1].log_q; }
  // The highest rung that has fewer primes than this one, or 0 if there is none.
  size_t shorter(size_t rung) const;
  // The rung with these primes, or 0 if there is none.
  size_t find(const PrimeSet& primes) const;

 private:
  struct Rung {
    PrimeSet primes;
    size_t count;
    double log_q;
  };

  std::vector<Rung> rungs_;
};

}  // namespace cyclotome
