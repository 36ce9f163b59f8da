// The cost model, by which parameter choice compares the methods without timing them.
#pragma once

#include "scheme/digits.hpp"

namespace cyclotome {

// Counts of whole rows.
struct Work {
  size_t transforms = 0;
  size_t multiplications = 0;  // of rows that are in the cache
  size_t key_rows = 0;         // multiplications by a row of a key, which comes from memory

  // Proportional to the time on any CPU, as nearly as one formula can be.
  u64 cost(const RingShape& ring) const;
};

// The work of one set of keys.
class SwitchCosts {
 public:
  SwitchCosts(const Parameters& parameters, const KeyPlan& plan);

  // One key switch of a ciphertext with these primes.
  Work work(const PrimeSet& primes) const;
  // The largest number if the keys do not reach them all.
  u64 cost(const PrimeSet& primes) const {
    return digits_.serves(primes) ? work(primes).cost(ring_) : ~u64{0};
  }

 private:
  RingShape ring_;
  Digits digits_;
  size_t special_;
  size_t exact_ = 0;
  std::vector<PrimeSet> key_groups_;  // their ciphertext primes, if they have no special one
  size_t key_digits_;
};

// A product of two ciphertexts of k primes, short of its relinearization.
Work product_work(Scheme scheme, size_t k);

// One ciphertext's move between two sets of primes.
Work drop_work(const PrimeSet& from, const PrimeSet& to);

// The rungs at which a circuit of the declared depth multiplies: BGV's levels, or BFV's top.
std::span<const size_t> working_rungs(const Parameters& parameters);

// Two operands' drops, their product and a rotation at each of those, with the first set of keys.
u64 circuit_cost(const Parameters& parameters, const Ladder& ladder);

// What a large evaluation key adds to `circuit_cost` when rings are compared. A ring that barely
// holds Q has little room for P, so it needs many digits, and its keys grow faster than its time.
u64 key_size_cost(const Parameters& parameters);

}  // namespace cyclotome
