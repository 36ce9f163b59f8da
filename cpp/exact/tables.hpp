#pragma once

#include "exact/ciphertext.hpp"
#include "exact/encoding/encoder.hpp"
#include "exact/noise/level_policy.hpp"
#include "scheme/rlwe_tables.hpp"

namespace cyclotome::exact {

// What a context and its secret key share: all that is precomputed from the parameters, the key
// pair's identity, and its source of randomness. It is immutable, and safe to share between
// threads.
class Tables : public RlweTables {
 public:
  // A new key pair draws its fingerprint.
  Tables(const Parameters& parameters, std::optional<Seed> insecure_seed,
         std::optional<Fingerprint> fingerprint = std::nullopt);

  const LevelPolicy& policy() const { return *policy_; }
  const NoiseModel& model() const { return policy_->model(); }
  const Encoder& encoder() const { return encoder_; }
  const std::shared_ptr<const KeyId>& key_id() const { return key_id_; }

  // BFV's auxiliary primes, of which a product takes the first few.
  const Base& auxiliary() const { return auxiliary_; }
  Base public_base() const {
    return (q() | p()).slice(0, key_id_->parameters.public_primes().size());
  }
  Base base(const State& state) const { return subset(model().primes(state)); }
  u64 transforms_run() const { return transforms_of_keys() + auxiliary_.transforms_run(); }

  // Throws a KeyMismatchError unless the plaintext has this ring and this t.
  void check_fits(const Plaintext& plaintext, u64 t) const;
  // Computes lazy parts at the primes of a state, as a ciphertext of this key pair.
  Ciphertext finish(const LazyParts& parts, const State& state) const {
    return {compute(parts, base(state)), state, key_id_};
  }

 private:
  std::unique_ptr<const LevelPolicy> policy_;
  Base auxiliary_;
  Encoder encoder_;
  std::shared_ptr<const KeyId> key_id_;
};

}  // namespace cyclotome::exact
