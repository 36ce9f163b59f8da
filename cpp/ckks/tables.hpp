#pragma once

#include "ckks/ciphertext.hpp"
#include "ckks/noise/noise_model.hpp"
#include "scheme/rlwe_tables.hpp"

namespace cyclotome::ckks {

// What a context and its secret key share: the tables of any scheme, the noise model and the key
// pair's identity. It is immutable, and safe to share between threads.
class Tables : public RlweTables {
 public:
  // A new key pair draws its fingerprint.
  Tables(const Parameters& parameters, std::optional<Seed> insecure_seed,
         std::optional<rlwe::Fingerprint> fingerprint = std::nullopt);

  const NoiseModel& model() const { return model_; }
  const std::shared_ptr<const KeyId>& key_id() const { return key_id_; }

  Base public_base() const { return q() | p().slice(0, 1); }
  Base base(const PrimeSet& primes) const { return subset(primes); }
  Base base(const State& state) const { return subset(model_.primes(state)); }
  // The first primes of x, as many as its public bounds need to hold c(s). It checks x's key pair.
  Base needed_primes(const Ciphertext& x) const;
  // At the scale 1 this is X^(n/2), which is i in every slot.
  const Plaintext& imaginary_unit() const { return *imaginary_unit_; }
  u64 transforms_run() const { return transforms_of_keys(); }

  // Computes lazy parts at the primes of a completed state, as a ciphertext of this key pair.
  Ciphertext finish(const LazyParts& parts, const State& state) const {
    return {compute(parts, base(state)), state, key_id_};
  }

 private:
  NoiseModel model_;
  std::unique_ptr<const Plaintext> imaginary_unit_;
  std::shared_ptr<const KeyId> key_id_;
};

}  // namespace cyclotome::ckks
