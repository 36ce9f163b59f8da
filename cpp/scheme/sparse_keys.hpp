// The heart of a bootstrap: decryption as arithmetic on a plaintext (docs/bootstrapping.md).
#pragma once

#include "scheme/secret_key.hpp"

namespace cyclotome {

// The most by which a coefficient of `raise` strays, apart from its operand's own noise, for a new
// plaintext modulus t. It fails with a probability of 2^-40.
double raising_error(const RingShape& ring, u64 t);

// A key to a sparse secret, under a modulus of 99 bits, and a key back. The secret is not kept.
class SparseKeys {
 public:
  using KeyReader = std::function<rlwe::SwitchingKey(const rlwe::Gadget&)>;
  using KeyVisitor = std::function<void(const rlwe::Gadget&, const rlwe::SwitchingKey&)>;

  explicit SparseKeys(const SecretKey& secret_key);
  // Asks for the keys in the order of for_each_key.
  SparseKeys(std::shared_ptr<const Instance> instance, const KeyReader& read);

  void for_each_key(const KeyVisitor& visit) const;

  // For x modulo any Q and under the same secret, a ciphertext with all of our primes. Its
  // plaintext is t * x(s) / Q modulo our t, within raising_error.
  Ciphertext raise(const Ciphertext& x) const;

 private:
  explicit SparseKeys(std::shared_ptr<const Instance> instance);

  std::shared_ptr<const Instance> instance_;
  Base narrow_;  // one ciphertext prime, and one special prime
  rlwe::Gadget gadget_;
  rlwe::SwitchingKey to_sparse_;
  rlwe::SwitchingKey from_sparse_;
};

}  // namespace cyclotome
