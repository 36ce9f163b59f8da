// The two steps of a bootstrap that move a ciphertext between parameters of one secret
// (docs/internals/real-bootstrapping.md). Their results claim no bounds: the circuit proves those.
#pragma once

#include "ckks/secret_key.hpp"
#include "rlwe/sparse_keys.hpp"

namespace cyclotome::ckks {

// x rescaled to the top level of these tables. Its phase keeps its ratio to the modulus.
Ciphertext switch_parameters(const Tables& tables, const Ciphertext& x);

// The modulus q from which a ciphertext is raised, and a bound on the noise of getting there, in
// any slot and over q.
struct Raising {
  u64 modulus;
  double error;
};

Raising raising(const RingShape& ring);

// Switches a ciphertext to one small prime q and a sparse secret, and reads its parts as integers.
// Its phase is then m + q * I, where no coefficient of I is beyond half the secret's weight.
class ModulusRaiser {
 public:
  // Generates the sparse keys, for the parameters that are raised to, or loads them.
  ModulusRaiser(const SecretKey& secret_key, size_t weight);
  ModulusRaiser(std::shared_ptr<const Tables> tables, const rlwe::KeySource& read);

  const rlwe::SparseKeys& keys() const { return keys_; }

  // For x modulo any Q, a ciphertext at our top level with the phase multiplier * (m + q * I),
  // where m / q is x's phase over Q.
  Ciphertext raise(const Ciphertext& x, i64 multiplier) const;

 private:
  std::shared_ptr<const Tables> tables_;
  rlwe::SparseKeys keys_;
};

}  // namespace cyclotome::ckks
