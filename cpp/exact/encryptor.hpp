#pragma once

#include "exact/context.hpp"

namespace cyclotome::exact {

// Adds a message to an encryption of zero, made under either key, whose state is `fresh`.
Ciphertext add_message(const Tables& tables, LazyParts zero, const Plaintext& message,
                       const State& fresh);

// Encryption under the public key, and rerandomization by its encryptions of zero. It only refers
// to its context, which must outlive it.
class Encryptor {
 public:
  explicit Encryptor(const Context& context)
      : tables_(*context.tables), key_(context.keys.public_key()) {}

  Ciphertext encrypt(const Plaintext& message) const;
  // A fresh ciphertext with the noise bound of the noisier kind of encryption, which plans assume.
  Ciphertext with_worst_case_bound(Ciphertext fresh) const;

  // x plus an encryption of zero and, unless flood_bits is 0, noise that far above x's bound.
  Ciphertext add_zero(const Ciphertext& x, size_t flood_bits, const Operation& operation) const;
  // x itself or, if it is trivial, its first two parts plus an encryption of zero.
  Ciphertext hide_trivial(const Ciphertext& x) const;

 private:
  const Tables& tables_;
  const rlwe::PublicKey& key_;
};

}  // namespace cyclotome::exact
