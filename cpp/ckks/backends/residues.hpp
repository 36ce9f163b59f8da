#pragma once

#include "ckks/context.hpp"
#include "ckks/noise/guard.hpp"
#include "ckks/noise/map_plan.hpp"
#include "ckks/noise/sum_plan.hpp"

namespace cyclotome::ckks {

// The evaluator's backend that computes ciphertexts, by rlwe/operations.hpp. Each step is given its
// operands at the stages that it needs, and its result's completed state. It only refers to its
// context, which must outlive it.
class Residues {
 public:
  using Value = Ciphertext;
  using Operands = std::span<const Ciphertext* const>;

  // NOLINTNEXTLINE(misc-explicit-constructor): so that an Evaluator is made from a context
  Residues(const Context& context) : context_(context), tables_(*context.tables) {}

  const NoiseModel& model() const { return tables_.model(); }
  bool is_guarded() const { return context_.is_guarded; }
  bool has_evaluation_keys() const { return context_.keys->has_evaluation_keys(); }
  const State& state_of(const Ciphertext* x) const;
  State guard(const State& result, const char* operation) const {
    return checked(model(), result, operation);
  }
  static bool is_trivial(const Ciphertext& x) { return rlwe::is_trivial(x.parts); }
  static Ciphertext with_state(const Ciphertext& x, const State& state) {
    return {x.parts, state, x.key_id, x.seed};
  }

  Ciphertext encrypt(const Plaintext& message, const State& result) const;
  // The first two parts of x, plus an encryption of zero and flooding noise of so many bits.
  Ciphertext add_zero(const Ciphertext& x, size_t flood_width, const State& result) const;
  Ciphertext add_plain(const Ciphertext& x, const Plaintext& plaintext, bool subtract,
                       const State& result) const;
  Ciphertext add_scalar(const Ciphertext& x, Scalar scalar, const State& result) const;
  Ciphertext sum(Operands xs, std::span<const Scalar> scalars, const SumPlan& plan) const;
  // The weights are the matrix times `scale`.
  std::vector<Ciphertext> matrix_product(Operands xs, std::span<const double> matrix,
                                         DoubleDouble scale, std::span<const State> results,
                                         const Tick& tick) const;
  Ciphertext plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts,
                       const State& result) const;
  // The sum of a[i] * b[i], which is relinearized if the result has two parts.
  Ciphertext products(Operands a, Operands b, const State& result, const Tick& tick) const;
  // As in NoiseModel::round_to.
  Ciphertext round(const Ciphertext& x, const State& result) const;
  std::vector<Ciphertext> automorphisms(const Ciphertext& x, std::span<const u64> exponents,
                                        const State& result, const Tick& tick) const;
  std::vector<Ciphertext> linear_maps(Operands xs, const LinearMaps& maps,
                                      std::span<const State> results, const Tick& tick) const;

 private:
  const rlwe::KeySet& keys() const { return context_.keys->key_set(0); }
  rlwe::Gadget gadget_at(size_t stage) const {
    return keys().gadget->with_special(model().key_switch(stage).special);
  }
  LazyParts encrypt_zero(const Base& base, size_t flood_width) const;
  // Three parts at an odd stage, as two at the result's.
  Ciphertext relinearize(LazyParts parts, size_t stage, const State& result) const;

  const Context& context_;
  const Tables& tables_;
};

}  // namespace cyclotome::ckks
