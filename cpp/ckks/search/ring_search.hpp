#pragma once

#include "ckks/search/chains.hpp"

namespace cyclotome::ckks {

// The search for the primes and the digits within one ring, with QP of at most `limit` bits.
class RingSearch {
 public:
  struct Candidate {
    Parameters parameters;
    // log2 of the key's errors in a key switch, over the noise of a rounding.
    double key_noise;
    // Whether P is so small that those errors far outweigh the rounding.
    bool falls_short;
    Rank rank;

    // The cheaper of two whose P is enough, and otherwise the less noisy.
    bool is_better_than(const Candidate& other) const;
  };

  // The options must outlive it.
  RingSearch(const Options& options, const RingShape& ring, int limit);

  // One that falls short is only given for primes of Q or P whose sizes the user chose.
  std::optional<Candidate> best();

 private:
  std::optional<Candidate> best_for_depth();
  std::optional<Candidate> best_for(const ChainRequest& request);
  std::optional<Candidate> best_keys(const ScaledChain& chain);
  std::optional<Candidate> with_digits(const ScaledChain& chain, size_t digits);
  // For a key switch whose errors are as large as a rounding's if P has `even_bits` bits.
  std::vector<u64> special_primes(std::span<const u64> q, double even_bits);
  // By how many bits P may lie below that.
  double allowed_shortfall() const;

  const Options& options_;
  RingShape ring_;
  int limit_;
  std::unique_ptr<const Norm> norm_;
  PrimeSupply supply_;
};

}  // namespace cyclotome::ckks
