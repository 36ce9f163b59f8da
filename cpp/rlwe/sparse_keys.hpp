#pragma once

#include "rlwe/key_store.hpp"

namespace cyclotome::rlwe {

// Sparse-secret encapsulation, for bootstrapping: a key from the secret s to a sparse secret, and a
// key back. The first is the only RLWE sample under the sparse secret, and is secure because its
// modulus is small: the base `narrow` has one ciphertext prime and one special prime. The second is
// under s, with the gadget `wide`. The sparse secret, of this Hamming weight, is not kept.
class SparseKeys {
 public:
  SparseKeys(const Base& narrow, SharedGadget wide, const Secret& secret, size_t weight,
             const PublicSeeds& seeds, Stream& stream);
  // Calls `read` in the order of for_each_key.
  SparseKeys(const Base& narrow, SharedGadget wide, const KeySource& read);

  void for_each_key(const KeyVisitor& visit) const;

  // Two parts under s, rescaled to the narrow ciphertext prime and switched to the sparse secret.
  // The result is in coefficient form.
  std::vector<Poly> to_sparse(const std::vector<Poly>& parts) const;
  // Two parts under the sparse secret, switched to s modulo all ciphertext primes of `wide`.
  std::vector<Poly> from_sparse(const LazyParts& parts) const;

 private:
  Gadget narrow_;
  SharedGadget wide_;
  SwitchingKey to_sparse_;
  SwitchingKey from_sparse_;
};

}  // namespace cyclotome::rlwe
