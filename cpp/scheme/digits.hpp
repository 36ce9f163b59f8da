// What the noise and cost models know of one set of evaluation keys.
#pragma once

#include <vector>

#include "scheme/ladder.hpp"

namespace cyclotome {

// The numbers of groups that are worth a try for k primes, rising: the fewest for each group size.
std::vector<size_t> digit_counts(size_t k);

// The groups of a plan's gadget, as they meet a ciphertext that has some of the primes.
class Digits {
 public:
  struct Group {
    size_t primes;  // that are present
    size_t pieces;  // the digits that it is cut into
    double log_piece;
  };

  Digits(std::span<const u64> q, const KeyPlan& plan);

  bool serves(const PrimeSet& primes) const { return (primes >> logs_.size()).none(); }
  // Those that have a prime present.
  std::vector<Group> groups(const PrimeSet& primes) const;
  // Each digit is as large as one that is uniform modulo a number of this size.
  std::vector<double> log_digits(const PrimeSet& primes) const;
  double log_p() const { return log_p_; }

 private:
  std::vector<double> logs_;
  std::vector<std::pair<size_t, size_t>> shapes_;  // each group's primes and pieces
  double log_radix_;
  double log_p_;
};

}  // namespace cyclotome
