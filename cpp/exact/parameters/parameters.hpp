#pragma once

#include "exact/parameters/options.hpp"
#include "model/cost.hpp"

namespace cyclotome::exact {

// A complete parameter set for BFV or BGV: the options, and the ring, primes and keys that satisfy
// them. BFV's chain has one level, which is all of Q.
struct Parameters : RlweParameters {
  Options options;
  size_t depth;

  u64 t() const { return static_cast<u64>(options.t); }
  // The primes of the public key: Q, and the first of P if encryptions are scaled down by it.
  std::vector<u64> public_primes() const;
  // The rungs at which a circuit of the declared depth multiplies.
  std::span<const size_t> working_rungs() const;
  // The work of a product of two ciphertexts of k primes, without its relinearization.
  Work product_work(size_t k) const;
  // The cost of two modulus switches, a relinearized product and a rotation at each working rung,
  // with the first set of keys. The ladder is that of the chain.
  u64 circuit_cost(const Ladder& ladder) const;
};

}  // namespace cyclotome::exact
