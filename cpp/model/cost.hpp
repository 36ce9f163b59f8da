// The cost model, by which parameter choice compares the methods without timing them.
#pragma once

#include <optional>

#include "model/digits.hpp"
#include "model/norm.hpp"

namespace cyclotome {

// The work of an operation, in rows of n residues.
struct Work {
  size_t transforms = 0;
  size_t multiplications = 0;  // of rows that are in the cache
  size_t key_rows = 0;         // multiplications by a row of a key, which comes from memory

  // An estimate of the time, in modular multiplications. It is the same on every CPU.
  u64 cost(const RingShape& ring) const;
};

// The work of a key switch with one set of keys, at each modulus.
class SwitchCosts {
 public:
  SwitchCosts(const RlweParameters& parameters, const KeyPlan& plan);

  // One key switch of a ciphertext with these primes, on all special primes or on so many.
  Work work(const PrimeSet& primes) const { return work(primes, special_); }
  Work work(const PrimeSet& primes, size_t special) const;
  // Its cost, or the largest u64 if the keys do not cover all these primes.
  u64 cost(const PrimeSet& primes) const {
    return digits_.serves(primes) ? work(primes).cost(ring_) : ~u64{0};
  }

 private:
  RingShape ring_;
  GadgetDigits digits_;
  size_t special_;
  size_t exact_ = 0;                  // the primes in E, for a double decomposition
  std::vector<PrimeSet> key_groups_;  // the key groups that have no special prime
  size_t key_digits_;
};

// The work of a modulus switch between two sets of primes.
Work drop_work(const PrimeSet& from, const PrimeSet& to);
// What it adds to a key switch whose rounding it shares.
Work merged_drop_work(const PrimeSet& from, const PrimeSet& to);

// Orders parameters whose circuit has this cost over so many levels: lower is better. It adds a
// penalty for large evaluation keys, and puts those with over 16 digits last.
using Rank = std::pair<bool, u64>;
Rank rank_parameters(const RlweParameters& parameters, u64 cost, size_t levels);

// A second set of evaluation keys, with fewer digits, for the lower levels (MG, section 3.6): the
// cheapest over these rungs that is no noisier than the first, if any saves time. The primes that
// those rungs have dropped join P. MG take new special primes instead, which needs a second secret.
std::optional<KeyPlan> plan_second_keys(const RlweParameters& parameters,
                                        std::span<const size_t> rungs, const Norm& norm);

}  // namespace cyclotome
