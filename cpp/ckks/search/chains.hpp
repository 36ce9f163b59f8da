// The primes and the exact scales of a chain.
#pragma once

#include "ckks/parameters/parameters.hpp"
#include "model/prime_supply.hpp"

namespace cyclotome::ckks {

struct ScaledChain {
  Chain chain;
  std::vector<Level> levels;
};

// A lower bound on log2 Q, for any chain that meets the request.
double least_modulus_bits(const ChainRequest& request);

// Chains whose scales are at least those asked for, or nullopt if that takes too many primes. Each
// resets the supply. In a plain chain a level drops primes of its own. In a packed one it switches
// to another rung of the Ladder, so that nearly all primes are as large as the kernels like them.
std::optional<ScaledChain> plain_chain(const ChainRequest& request, PrimeSupply& supply);
std::optional<ScaledChain> packed_chain(const ChainRequest& request, PrimeSupply& supply);

// A level with products for each of these primes but the first.
ScaledChain chain_of_primes(std::vector<u64> q, double last_scale);

}  // namespace cyclotome::ckks
