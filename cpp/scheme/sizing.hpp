// The worst circuit that `depth` and `additions` allow, and the ciphertext primes that it needs.
#pragma once

#include <optional>

#include "scheme/bounds.hpp"
#include "scheme/ladder.hpp"
#include "scheme/prime_supply.hpp"

namespace cyclotome {

// What the circuit's noise depends on, and depends on the primes in turn.
struct Assumptions {
  double key_switch;  // a bound on what one adds
  size_t primes;      // in Q
  bool special;       // whether there is a special prime, to rescale encryptions by
};

// How a chain's primes are sized.
struct Cut {
  bool packed;
  // Packed: the primes that are smaller than the rest. Else: more primes than need be.
  size_t extra;
};

// Each level is a sum of additions + 1 products of the level before, each relinearized and
// rotated. A product of ciphertexts is noisier than one with any plaintext, so it stands for both.
class WorstCircuit {
 public:
  WorstCircuit(const Options& options, const Bounds& bounds, const Assumptions& assumed);

  // The smallest chain that holds the circuit. None if it would pass `most_bits`.
  std::optional<Chain> choose_chain(size_t depth, Cut cut, double most_bits,
                                    PrimeSupply& supply) const;
  // Groups given primes into levels.
  Chain group(std::vector<u64> q, bool packed) const;
  // The depth that a chain holds, or -1 if not even the fresh sum leaves spare_bits.
  i64 depth(const Chain& chain) const;

 private:
  double level_sum(double term) const;
  double fresh_sum() const;
  double next_sum(double operand) const;
  double bits_to_hold(double bound) const { return bound - Bounds::limit(0, t_) + spare_bits_; }
  std::vector<u64> last_primes(double bits, size_t extra, PrimeSupply& supply) const;
  std::optional<Chain> plain_chain(size_t depth, size_t extra, double most_bits,
                                   PrimeSupply& supply) const;
  std::optional<Chain> packed_chain(size_t depth, size_t small, double most_bits,
                                    PrimeSupply& supply) const;
  // The levels on a packed ladder, and the bits that the last of `depth` products lacks.
  std::pair<std::vector<size_t>, double> pack(const Ladder& ladder, size_t depth) const;

  bool bgv_;
  bool kpz_levels_;
  bool keeps_reply_;
  double drop_allowance_;
  double headroom_;
  u64 t_;
  double log_terms_;
  double spare_bits_;
  const Bounds* bounds_;
  Assumptions assumed_;
};

}  // namespace cyclotome
