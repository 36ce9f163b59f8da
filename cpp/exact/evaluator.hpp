#pragma once

#include "exact/encryptor.hpp"
#include "exact/linear_map.hpp"

namespace cyclotome::exact {

// The homomorphic operations of BFV and BGV. Each has three steps: it gets a plan from the level
// policy, which needs only the operands' states; it has the guard check the planned noise; and it
// computes residues, by rlwe/operations.hpp. Both schemes keep one invariant (see State), so only
// the tensor product differs between them. It only refers to its context, which must outlive it.
class Evaluator {
 public:
  using Operands = std::span<const Ciphertext* const>;

  explicit Evaluator(const Context& context)
      : context_(context),
        tables_(*context.tables),
        policy_(tables_.policy()),
        model_(tables_.model()) {}

  // a + b, or a - b.
  Ciphertext add(const Ciphertext& a, const Ciphertext& b, bool subtract) const;
  Ciphertext add_plain(const Ciphertext& x, const Plaintext& plaintext, bool subtract) const;
  Ciphertext add_scalar(const Ciphertext& x, i64 scalar) const;
  Ciphertext multiply_plain(const Ciphertext& x, const Plaintext& plaintext) const;
  Ciphertext multiply_scalar(const Ciphertext& x, i64 scalar) const;
  // The sums of xs[i] times a scalar or a plaintext, for xs at one stage, in one pass.
  Ciphertext weighted_sum(Operands xs, std::span<const i64> scalars) const;
  Ciphertext plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts) const;
  // A weighted sum for each row of a matrix, which is given row by row.
  std::vector<Ciphertext> weighted_sums(Operands xs, std::span<const i64> matrix,
                                        const Tick& tick = {}) const;

  // Products and automorphisms relinearize any operand of three parts first.
  Ciphertext tensor(const Ciphertext& a, const Ciphertext& b) const;
  Ciphertext relinearize(const Ciphertext& x) const;
  Ciphertext multiply(const Ciphertext& a, const Ciphertext& b, ProductMode mode = {}) const;
  // The sum of a[i] * b[i], with one scaling and one relinearization. `tick` counts the pairs.
  Ciphertext inner_product(Operands a, Operands b, ProductMode mode = {},
                           const Tick& tick = {}) const;

  // X -> X^k for each k, from one decomposition. Each k needs its own key.
  std::vector<Ciphertext> automorphisms(const Ciphertext& x, std::span<const u64> exponents,
                                        const Tick& tick = {}) const;
  // Each map of the inputs, which are at one stage.
  std::vector<Ciphertext> linear_maps(Operands inputs, const LinearMaps& maps,
                                      const Tick& tick = {}) const;

  // Modulus switching. LevelPolicy describes each.
  Ciphertext mod_switch(const Ciphertext& x) const;
  Ciphertext drop_before_product(const Ciphertext& x) const;
  Ciphertext drop_to_level(const Ciphertext& x, size_t level) const;
  Ciphertext drop_to_best_modulus(const Ciphertext& x) const;
  Ciphertext sum_across_levels(Operands xs, std::span<const i64> scalars, bool then_drop) const;
  Ciphertext switch_like(const Ciphertext& x, const Ciphertext& like) const;

  // For a bootstrap. `divide` is as in NoiseModel. switch_parameters switches x to our Q, from
  // other parameters with the same secret key.
  Ciphertext divide(const Ciphertext& x, u64 divisor) const;
  Ciphertext switch_parameters(const Ciphertext& x) const;

  // For a result that is sent back. The same plaintext under the smallest modulus that decrypts.
  Ciphertext compact(const Ciphertext& given) const;
  // x with this noise bound, if it is larger than its own. Ciphertexts that leave together share
  // one bound, so that their bounds do not show which was combined with the larger plain operand.
  Ciphertext raise_bound(const Ciphertext& x, double bound) const;
  // Relinearized, plus an encryption of zero and flooding noise, as in Encryptor::add_zero.
  Ciphertext rerandomize(const Ciphertext& x, size_t flood_bits) const;
  // Rerandomized, and with a bound in whole bits. Without the secret key, it reveals only the size
  // of the plain operands that went into x, to a power of two.
  Ciphertext hide_operands(const Ciphertext& given) const;

 private:
  struct Factors;

  // The state of x, once it is known to belong to this key pair.
  const State& state_of(const Ciphertext& x) const { return state_of(&x); }
  const State& state_of(const Ciphertext* x) const;
  const rlwe::KeySet& keys_for(const State& x) const;
  rlwe::Gadget gadget_for(const State& x) const;
  // A modulus switch to the primes and the factor of another state.
  LazyParts switch_to(LazyParts parts, const State& from, const State& to) const;
  LazyParts switch_to(const Ciphertext& x, const State& to) const {
    return switch_to(lazy(x.parts), x.state, to);
  }
  // x's parts at the primes of `to`, with no correction.
  std::vector<Poly> parts_at(const Ciphertext& x, const State& to) const;
  Ciphertext add_encoded(const Ciphertext& x, const Poly& addend, const Ratio& weight,
                         const State& state) const;
  Factors prepare(Operands a, Operands b) const;
  LazyParts tensor_sum(const Factors& factors, const TensorPlan& plan, const Tick& tick) const;
  Ciphertext relinearize_lazy(LazyParts parts, const State& from, const SwitchPlan& plan) const;

  const Context& context_;
  const Tables& tables_;
  const LevelPolicy& policy_;
  const NoiseModel& model_;
};

}  // namespace cyclotome::exact
