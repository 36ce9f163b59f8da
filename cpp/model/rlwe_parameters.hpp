// The moduli and keys of any RLWE scheme, as plain numbers.
#pragma once

#include <vector>

#include "arith/big.hpp"
#include "rlwe/gadget_shape.hpp"

namespace cyclotome {

constexpr size_t kMaxPrimes = 256;  // in Q, and in P
constexpr int kMinPrimeBits = 10;

// The fewest primes within the vector kernels' range whose product has this many bits.
inline size_t fast_prime_count(double bits) {
  return std::lround(std::ceil(bits / kFastPrimeLog2));
}

// The modulus chain: the ciphertext primes, and the moduli at which a circuit multiplies.
struct Chain {
  std::vector<u64> q;
  std::vector<size_t> levels;  // the rung of each on the primes' Ladder, from the top
  // Whether the top level is dropped before the first product, to divide the fresh noise (KPZ's
  // q_(L+1)).
  bool drops_first = false;
  bool packed = false;  // see Ladder

  bool operator==(const Chain&) const = default;
};

// The shape of one set of evaluation keys.
struct KeyPlan {
  size_t reach;  // it serves ciphertexts whose primes are among the first `reach` of Q
  std::vector<u64> special;
  rlwe::GadgetShape shape;
};

struct RlweParameters {
  RingShape ring;
  Chain chain;
  // The first serves every ciphertext. A second one is used where it reaches and is cheaper.
  std::vector<KeyPlan> keys;

  const std::vector<u64>& p() const { return keys.front().special; }
  // The bit length of QP, which the security table limits.
  int total_bits() const { return product_bits(joined(chain.q, p())); }
};

}  // namespace cyclotome
