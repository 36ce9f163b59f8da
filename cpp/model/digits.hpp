#pragma once

#include "model/ladder.hpp"

namespace cyclotome {

// The digit counts worth trying for k primes, ascending: ceil(k / size) for each group size.
std::vector<size_t> digit_counts(size_t k);

// The sizes of a key switch's digits, which the noise and cost models need. They depend on the key
// plan, and on which primes the ciphertext still has.
class GadgetDigits {
 public:
  struct Group {
    size_t primes;  // how many of its primes the ciphertext has
    size_t pieces;  // radix digits, or 1
    double log_piece;
  };

  GadgetDigits(std::span<const u64> q, const KeyPlan& plan);

  bool serves(const PrimeSet& primes) const { return (primes >> logs_.size()).none(); }
  // The groups that have at least one of these primes.
  std::vector<Group> groups(const PrimeSet& primes) const;
  // For each digit, log2 of a modulus whose uniform residues have the digit's variance.
  std::vector<double> log_digits(const PrimeSet& primes) const;
  // The same for a ciphertext with all the primes that the keys reach.
  std::vector<double> log_digits() const { return log_digits(prefix(logs_.size())); }
  double log_p() const { return log_p_; }

 private:
  std::vector<double> logs_;
  std::vector<std::pair<size_t, size_t>> shapes_;  // each group's primes and pieces
  double log_radix_;
  double log_p_;
};

}  // namespace cyclotome
