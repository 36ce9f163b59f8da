#pragma once

#include "exact/secret_key.hpp"
#include "rlwe/sparse_keys.hpp"

namespace cyclotome::exact {

// A bound on how far a plaintext coefficient of `raise` is from t * x(s) / Q, for the new plaintext
// modulus t. It fails with a probability of 2^-40.
double raising_error(const RingShape& ring, u64 t);

// The first step of a bootstrap (docs/internals/bootstrapping.md). It turns a ciphertext's phase
// c(s), noise included, into the plaintext of a new one under a large modulus. The rounding in that
// step grows with the secret's weight, so it is done under a sparse secret, with a QP of 99 bits.
class ModulusRaiser {
 public:
  // Generates the sparse keys, for the parameters that are raised to, or loads them.
  explicit ModulusRaiser(const SecretKey& secret_key);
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
