// What a context and its secret key share: the parameters' tables and the key pair's identity.
#pragma once

#include <memory>
#include <optional>

#include "rlwe/key_switching.hpp"
#include "scheme/ciphertext.hpp"
#include "scheme/encoder.hpp"

namespace cyclotome {

class Instance {
 public:
  // A new key pair draws its fingerprint.
  Instance(const Parameters& parameters, std::optional<Seed> insecure_seed,
           std::optional<Fingerprint> fingerprint = std::nullopt);

  const NoiseModel& model() const { return model_; }
  const Base& q() const { return q_; }
  const Base& p() const { return p_; }
  // One for each of the parameters' sets of keys.
  const std::vector<rlwe::Gadget>& gadgets() const { return gadgets_; }
  Base public_base() const {
    return q_ | p_.slice(0, public_primes(owner_->parameters).size() - q_.size());
  }
  const std::shared_ptr<const Owner>& owner() const { return owner_; }
  Stream stream() const { return entropy_.stream(); }
  bool is_seeded() const { return entropy_.is_seeded(); }

  Base base(const State& state) const;
  u64 transforms_run() const;
  // BFV's auxiliary primes, of which a product takes the first few.
  const Base& auxiliary() const { return auxiliary_; }
  // The constant polynomial 1.
  const Poly& one() const { return one_; }

  const Encoder& encoder() const { return encoder_; }
  // Throws a KeyMismatchError unless the plaintext has this ring and this t.
  void check_fits(const Plaintext& plaintext, u64 t) const;
  // Adds a message to an encryption of zero.
  Ciphertext seal(LazyParts zero, const Plaintext& message, const State& state) const;

 private:
  NoiseModel model_;
  std::shared_ptr<const Ring> ring_;
  Base q_;
  Base p_;
  Base auxiliary_;
  std::vector<rlwe::Gadget> gadgets_;
  Poly one_;
  Encoder encoder_;
  Entropy entropy_;
  std::shared_ptr<const Owner> owner_;
};

}  // namespace cyclotome
