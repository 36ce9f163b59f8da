// The secret key, and all that needs it.
#pragma once

#include "scheme/instance.hpp"

namespace cyclotome {

class SecretKey {
 public:
  // A seed makes the keys and all encryptions repeatable, and so insecure.
  explicit SecretKey(const Parameters& parameters,
                     std::optional<Seed> insecure_seed = std::nullopt);
  // From n signed words in a secret row.
  SecretKey(const std::shared_ptr<const Instance>& instance, Row coefficients);

  // The same secret and fingerprint, under other parameters on the same ring.
  SecretKey under(const Parameters& parameters, std::optional<Seed> insecure_seed) const;

  const std::shared_ptr<const Instance>& instance() const { return instance_; }
  const rlwe::Secret& secret() const { return secret_; }

  Ciphertext encrypt(const Plaintext& message) const;
  // Signed words, in (-t/2, t/2] if centred and in [0, t) if not. Constant time.
  Row decrypt(const Ciphertext& x, Layout layout, bool centred) const;
  // log2 of the largest coefficient of the noise, or 0 if that is below 1.
  double noise(const Ciphertext& x) const;

 private:
  explicit SecretKey(const std::shared_ptr<const Instance>& instance);

  // t * c(s)
  LazyParts scaled_phase(const Ciphertext& x) const;

  std::shared_ptr<const Instance> instance_;
  rlwe::Secret secret_;
  Lifter lifter_;  // for decryption
};

}  // namespace cyclotome
