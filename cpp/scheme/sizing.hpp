// The worst circuit that `depth` and `additions` allow, and the ciphertext primes that it needs.
#pragma once

#include <optional>

#include "scheme/bounds.hpp"
#include "scheme/parameters.hpp"
#include "scheme/prime_supply.hpp"

namespace cyclotome {

// Each level is a sum of additions + 1 products of the level before, each relinearized and
// rotated. A product of ciphertexts is noisier than one with any plaintext, so it stands for both.
class WorstCircuit {
 public:
  // `key_switch` bounds what one key switch adds, and `primes` how many there are in Q.
  WorstCircuit(const Options& options, const Bounds& bounds, double key_switch, size_t primes);

  // The smallest chain that holds the circuit, with `extra` more primes than need be. None if it
  // would pass `most_bits`.
  std::optional<Chain> choose_chain(size_t depth, size_t extra, double most_bits,
                                    PrimeSupply& supply) const;
  // Groups given primes into levels.
  Chain group(std::vector<u64> q) const;
  // The depth that a chain holds, or -1 if not even the fresh sum leaves spare_bits.
  i64 depth(const Chain& chain) const;

 private:
  double level_sum(double term) const;
  double fresh_sum() const;
  double next_sum(double operand) const;
  double bits_to_hold(double bound) const;

  bool bgv_;
  bool kpz_levels_;
  double drop_allowance_;
  u64 t_;
  double log_terms_;
  double spare_bits_;
  const Bounds* bounds_;
  double key_switch_;
  size_t primes_;
};

}  // namespace cyclotome
