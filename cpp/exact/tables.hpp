#pragma once

#include "exact/ciphertext.hpp"
#include "exact/encoding/encoder.hpp"
#include "exact/noise/level_policy.hpp"
#include "rlwe/gadget.hpp"

namespace cyclotome::exact {

// What a context and its secret key share: all that is precomputed from the parameters, the key
// pair's identity, and its source of randomness. It is immutable, and safe to share between
// threads.
class Tables {
 public:
  // A new key pair draws its fingerprint.
  Tables(const Parameters& parameters, std::optional<Seed> insecure_seed,
         std::optional<Fingerprint> fingerprint = std::nullopt);

  const LevelPolicy& policy() const { return *policy_; }
  const NoiseModel& model() const { return policy_->model(); }
  const Encoder& encoder() const { return encoder_; }
  const std::shared_ptr<const KeyId>& key_id() const { return key_id_; }
  const Entropy& entropy() const { return entropy_; }

  const Base& q() const { return q_; }
  const Base& p() const { return p_; }
  // BFV's auxiliary primes, of which a product takes the first few.
  const Base& auxiliary() const { return auxiliary_; }
  Base public_base() const {
    return (q_ | p_).slice(0, key_id_->parameters.public_primes().size());
  }
  Base base(const State& state) const;
  // One for each of the parameters' sets of keys.
  const std::vector<rlwe::SharedGadget>& gadgets() const { return gadgets_; }
  // The constant polynomial 1.
  const Poly& one() const { return one_; }
  u64 transforms_run() const;

  // Throws a KeyMismatchError unless the plaintext has this ring and this t.
  void check_fits(const Plaintext& plaintext, u64 t) const;
  // Computes lazy parts at the primes of a state, as a ciphertext of this key pair.
  Ciphertext finish(const LazyParts& parts, const State& state) const {
    return {compute(parts, base(state)), state, key_id_};
  }

 private:
  std::unique_ptr<const LevelPolicy> policy_;
  std::shared_ptr<const Ring> ring_;
  Base q_;
  Base p_;
  Base auxiliary_;
  std::vector<rlwe::SharedGadget> gadgets_;
  Poly one_;
  Encoder encoder_;
  Entropy entropy_;
  std::shared_ptr<const KeyId> key_id_;
};

}  // namespace cyclotome::exact
