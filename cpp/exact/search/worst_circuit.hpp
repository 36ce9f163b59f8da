#pragma once

#include <optional>

#include "exact/parameters/bounds.hpp"
#include "model/ladder.hpp"
#include "model/prime_supply.hpp"

namespace cyclotome::exact {

// The noise determines the primes, but itself depends on these three properties of the primes. The
// search assumes values for them, and iterates until they hold.
struct NoiseAssumptions {
  double key_switch;  // a bound on the noise that a key switch adds
  size_t primes;      // in Q
  bool special;       // whether there is a special prime, to rescale encryptions by
};

// How the modulus is divided into primes.
struct ChainShape {
  bool packed;
  // If packed, the number of small primes. If not, the number of primes beyond the minimum.
  size_t extra;
};

// The noisiest circuit that `depth` and `additions` allow, and the ciphertext primes that it needs.
// Each of its levels is a sum of additions + 1 products of the level before, each relinearized and
// rotated. A product of ciphertexts is noisier than one with any plaintext, so it covers both.
class WorstCircuit {
 public:
  WorstCircuit(const Options& options, const RingShape& ring, const Bounds& bounds,
               const NoiseAssumptions& assumed);

  // The smallest chain on which the circuit decrypts, or nullopt if it would exceed `max_bits`.
  std::optional<Chain> choose_chain(size_t depth, ChainShape shape, double max_bits,
                                    PrimeSupply& supply) const {
    return shape.packed ? packed_chain(depth, shape.extra, max_bits, supply)
                        : plain_chain(depth, shape.extra, max_bits, supply);
  }
  // Groups given primes into levels.
  Chain group(std::vector<u64> q, bool packed) const;
  // The depth that a chain supports, or -1 if even a sum of fresh ciphertexts leaves too few bits.
  i64 depth(const Chain& chain) const;

 private:
  // The noise bound of one level's sum: given the bound of each term, for fresh terms, and given
  // the bound of each product's operands.
  double level_sum(double term) const;
  double fresh_sum() const;
  double next_sum(double operand) const;
  double bits_to_hold(double bound) const { return bound - bounds_->limit(0, t_) + spare_bits_; }
  std::vector<u64> last_primes(double bits, size_t extra, PrimeSupply& supply) const;
  std::optional<Chain> plain_chain(size_t depth, size_t extra, double max_bits,
                                   PrimeSupply& supply) const;
  std::optional<Chain> packed_chain(size_t depth, size_t small, double max_bits,
                                    PrimeSupply& supply) const;
  // The levels on a packed ladder, and the bits by which Q is too small for `depth` products.
  std::pair<std::vector<size_t>, double> packed_levels(const Ladder& ladder, size_t depth) const;

  bool bgv_;
  bool kpz_chain_;
  bool sizes_for_compact_;
  double drop_allowance_;
  double headroom_;  // the bits above the first level, which pay for a change of factor
  u64 t_;
  double log_terms_;
  double log_switches_;  // in one rotation
  double spare_bits_;
  const Bounds* bounds_;
  NoiseAssumptions assumed_;
};

}  // namespace cyclotome::exact
