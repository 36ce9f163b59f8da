#pragma once

#include "model/ladder.hpp"
#include "rlwe/gadget.hpp"

namespace cyclotome {

// What every scheme precomputes from its moduli and key plans, and a key pair's source of
// randomness. It is immutable, and safe to share between threads.
class RlweTables {
 public:
  RlweTables(const RlweParameters& parameters, std::optional<Seed> insecure_seed);

  const std::shared_ptr<const Ring>& ring() const { return ring_; }
  const Entropy& entropy() const { return entropy_; }
  const Base& q() const { return q_; }
  const Base& p() const { return p_; }
  // One for each of the parameters' sets of keys.
  const std::vector<rlwe::SharedGadget>& gadgets() const { return gadgets_; }
  // The constant polynomial 1.
  const Poly& one() const { return one_; }

 protected:
  Base subset(const PrimeSet& primes) const {
    return q_.where([&](size_t i) { return primes[i]; });
  }
  // The transforms so far, modulo Q, P and the gadgets' own primes.
  u64 transforms_of_keys() const;

 private:
  std::shared_ptr<const Ring> ring_;
  Base q_;
  Base p_;
  std::vector<rlwe::SharedGadget> gadgets_;
  Poly one_;
  Entropy entropy_;
};

}  // namespace cyclotome
