#pragma once

#include "ckks/context.hpp"
#include "random/prf.hpp"

namespace cyclotome::ckks {

// The secret half of a key pair, and all that needs it: key generation, symmetric encryption and
// decryption. It is immutable, and safe to share between threads.
class SecretKey {
 public:
  // A seed makes the keys and all encryptions repeatable, and so insecure.
  explicit SecretKey(const Parameters& parameters,
                     std::optional<Seed> insecure_seed = std::nullopt);
  // From n signed words in a secret row.
  SecretKey(const std::shared_ptr<const Tables>& tables, Row coefficients);

  const std::shared_ptr<const Tables>& tables() const { return tables_; }
  const rlwe::Secret& secret() const { return secret_; }

  // Generates the public key and the evaluation keys. `tick` counts the keys' digits.
  Context make_context(const rlwe::Exponents& automorphisms, const Tick& tick = {}) const;

  Ciphertext encrypt(const Plaintext& message) const;
  // The slots as doubles (see Row::reals): one for each if x is real, and otherwise two. They have
  // the noise of encoding/decoder.hpp, which is the same at every call. Constant time.
  Row decrypt(const Ciphertext& x) const;
  // Two doubles for each slot, without that noise. They give the secret away.
  Row raw_slots(const Ciphertext& x) const;

 private:
  explicit SecretKey(const std::shared_ptr<const Tables>& tables);

  std::shared_ptr<const Tables> tables_;
  rlwe::Secret secret_;
  Prf prf_;  // for the noise of a decryption
};

}  // namespace cyclotome::ckks
