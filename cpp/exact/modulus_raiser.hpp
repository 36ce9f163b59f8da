#pragma once

#include "exact/secret_key.hpp"
#include "rlwe/sparse_keys.hpp"

namespace cyclotome::exact {

// Rounding `raise` to a plaintext modulus t leaves each coefficient at a distance from t * x(s) /
// Q.
struct RaisingError {
  double deviation;  // at most
  // A bound on the distances of all n, which fails with a probability of 2^-128 at most.
  double bound;
};

// For a sparse secret of this Hamming weight.
RaisingError raising_error(const RingShape& ring, u64 t, size_t weight);

// The first step of a bootstrap (docs/internals/bootstrapping.md). It turns a ciphertext's phase
// c(s), noise included, into the plaintext of a new one under a large modulus. The rounding in that
// step grows with the secret's weight, so it is done under a sparse secret, with a QP of 99 bits.
class ModulusRaiser {
 public:
  // Generates the sparse keys, for the parameters that are raised to, or loads them.
  ModulusRaiser(const SecretKey& secret_key, size_t weight);
  ModulusRaiser(std::shared_ptr<const Tables> tables, const rlwe::KeySource& read);

  const rlwe::SparseKeys& keys() const { return keys_; }

  // For x modulo any Q and under the same secret, a ciphertext with all of our primes. Its
  // plaintext is t * x(s) / Q modulo our t, within raising_error.
  Ciphertext raise(const Ciphertext& x) const;

 private:
  std::shared_ptr<const Tables> tables_;
  rlwe::SparseKeys keys_;
};

}  // namespace cyclotome::exact
