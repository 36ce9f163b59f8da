#pragma once

#include "exact/context.hpp"

namespace cyclotome::exact {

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
  Context make_context(const std::vector<u64>& automorphisms = {}, const Tick& tick = {}) const;
  Context make_context(const rlwe::Exponents& automorphisms, const Tick& tick) const;

  Ciphertext encrypt(const Plaintext& message) const;
  // Signed words, in (-t/2, t/2] if centred and in [0, t) if not. Constant time.
  Row decrypt(const Ciphertext& x, Domain domain, bool centred) const;
  // log2 of the largest coefficient of the noise, or 0 if that is below 1.
  double noise(const Ciphertext& x) const;

 private:
  explicit SecretKey(const std::shared_ptr<const Tables>& tables);

  // t * c(s)
  LazyParts scaled_phase(const Ciphertext& x) const;

  std::shared_ptr<const Tables> tables_;
  rlwe::Secret secret_;
  Lifter lifter_;  // for decryption
};

}  // namespace cyclotome::exact
