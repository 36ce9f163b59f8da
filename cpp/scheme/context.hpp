// The public keys, and the operations on ciphertexts.
#pragma once

#include <map>

#include "scheme/products.hpp"
#include "scheme/secret_key.hpp"

namespace cyclotome {

// Immutable, and safe to share between threads. Each operation asks the noise model for a plan,
// puts its result to the guard, and only then touches residues.
class Context {
 public:
  // Each k for which X -> X^k has a key. None at all leaves out the relinearization key too.
  using Exponents = std::optional<std::vector<u64>>;
  // Gives the key of a permutation, or of relinearization for null.
  using KeyMaker = std::function<rlwe::SwitchingKey(const rlwe::Gadget&, const Permutation*)>;
  using KeyVisitor = std::function<void(const rlwe::Gadget&, const rlwe::SwitchingKey&)>;
  using Operands = std::span<const Ciphertext* const>;

  // Generates the keys, with a tick after each digit of an evaluation key.
  Context(const SecretKey& secret_key, const Exponents& automorphisms, const Tick& tick = {});
  // Asks for the keys in the order of for_each_key, if the exponents rise.
  Context(std::shared_ptr<const Instance> instance, rlwe::PublicKey public_key,
          const Exponents& automorphisms, const KeyMaker& make_key);
  Context for_encryption() const { return {instance_, public_key_, std::nullopt, {}}; }

  const std::shared_ptr<const Instance>& instance() const { return instance_; }
  const rlwe::PublicKey& public_key() const { return public_key_; }
  void for_each_key(const KeyVisitor& visit) const;

  Ciphertext encrypt(const Plaintext& message) const;
  // With the bound that a plan counts on, whichever key encrypted it.
  Ciphertext blind(Ciphertext fresh) const;

  // a + b, or a - b.
  Ciphertext add(const Ciphertext& a, const Ciphertext& b, bool subtract) const;
  Ciphertext add(const Ciphertext& x, const Plaintext& plaintext, bool subtract) const;
  Ciphertext add(const Ciphertext& x, i64 scalar) const;

  // With relinearization.
  Ciphertext multiply(const Ciphertext& a, const Ciphertext& b) const;
  // For a result that goes straight into another product. BGV's drop, which would come before that
  // one, then shares the relinearization's rounding.
  Ciphertext multiply_onward(const Ciphertext& a, const Ciphertext& b) const;
  Ciphertext multiply(const Ciphertext& x, const Plaintext& plaintext) const;
  Ciphertext multiply(const Ciphertext& x, i64 scalar) const;

  // The sum of a[i] * b[i], with one scaling and one relinearization.
  Ciphertext inner_product(Operands a, Operands b, const Tick& tick = {}) const;
  // The sums of xs[i] times a scalar or a plaintext, for xs at one stage.
  Ciphertext weighted_sum(Operands xs, std::span<const i64> scalars) const;
  Ciphertext plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts) const;
  // x as it enters a product: in BGV, a level down if it is a product itself.
  Ciphertext settle(const Ciphertext& x) const;

  // For circuits that place their own drops: an inner product that drops no more than it must, and
  // the drop that readies a value for a product, which may share the relinearization's rounding.
  Ciphertext product_in_place(Operands a, Operands b, bool sheds) const;
  Ciphertext shed(const Ciphertext& x) const;

  // For a bootstrap: see the noise model. What enters may have any parameters on the same secret.
  Ciphertext blend(Operands xs, std::span<const i64> scalars, bool sheds) const;
  Ciphertext divide(const Ciphertext& x, u64 divisor) const;
  Ciphertext enter(const Ciphertext& x) const;

  // This and the automorphisms relinearize an operand of three parts first.
  Ciphertext tensor(const Ciphertext& a, const Ciphertext& b) const;
  Ciphertext relinearize(const Ciphertext& x) const;
  Ciphertext mod_switch(const Ciphertext& x) const;
  // X -> X^k for each k, from one decomposition. Each k needs its own key.
  std::vector<Ciphertext> automorphisms(const Ciphertext& x, std::span<const u64> exponents,
                                        const Tick& tick = {}) const;
  // The sum of plaintext * x(X^k), with one decomposition and one rounding. Some k is not 1.
  Ciphertext linear_map(const Ciphertext& x,
                        std::span<const std::pair<u64, const Plaintext*>> terms,
                        const Tick& tick = {}) const;

  // The same plaintext under the least modulus that decrypts.
  Ciphertext compact(const Ciphertext& given) const;
  // Plus an encryption of zero and, unless flood_bits is 0, noise that far above x's bound.
  Ciphertext rerandomize(const Ciphertext& x, size_t flood_bits) const;
  // x itself or, if it shows its value, x plus an encryption of zero.
  Ciphertext conceal(const Ciphertext& x) const;
  // Plus an encryption of zero, and with a bound in whole bits. Without the secret key, it tells
  // no more of the plain operands that went into x than their size, to a power of two.
  Ciphertext hide_operands(const Ciphertext& x) const;

 private:
  enum class Ending : std::uint8_t { kTensor, kRelinearized, kSettled, kInPlace, kShed };
  using Pairs = std::vector<std::pair<const Ciphertext*, const Ciphertext*>>;

  struct KeySet {
    const rlwe::Gadget* gadget;
    rlwe::SwitchingKey relinearization;
    std::map<u64, rlwe::AutomorphismKey> automorphisms;

    const rlwe::AutomorphismKey& automorphism(u64 k) const;
  };

  static Pairs paired(Operands a, Operands b);
  const KeySet& keys_for(const State& x) const;
  const NoiseModel& model() const { return instance_->model(); }
  const State& state_of(const Ciphertext& x) const;
  const State& state_of(const Ciphertext* x) const;
  State checked(const State& state, const Operation& operation) const;
  LazyParts move(LazyParts parts, const State& from, const State& to) const;
  LazyParts move(const Ciphertext& x, const State& to) const;
  // x's parts at the primes of `to`, with no correction.
  std::vector<Poly> parts_at(const Ciphertext& x, const State& to) const;
  Ciphertext switch_square(LazyParts parts, const State& from, const SwitchPlan& plan) const;
  Ciphertext finish(const LazyParts& parts, const State& state) const;
  Ciphertext add_zero(const Ciphertext& x, size_t flood_bits, const Operation& operation) const;
  Ciphertext add_to_body(const Ciphertext& x, const Poly& addend, const Ratio& weight,
                         const State& state) const;
  LazyParts tensor_sum(const Pairs& pairs, const ProductPlan& plan, const Tick& tick) const;
  Ciphertext product(Pairs pairs, Ending ending, const Tick& tick = {}) const;

  std::shared_ptr<const Instance> instance_;
  rlwe::PublicKey public_key_;
  std::vector<KeySet> key_sets_;
};

}  // namespace cyclotome
