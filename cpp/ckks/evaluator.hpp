#pragma once

#include <list>

#include "ckks/backends/costs.hpp"
#include "ckks/backends/residues.hpp"

namespace cyclotome::ckks {

// The homomorphic operations of CKKS. Each brings its operands to the stages that it needs, works
// out its result's state from theirs, has the guard check that, and leaves the rest to a backend.
// That either computes residues or only counts their cost, so the two always give the same bounds.
// docs/internals/ckks.md has the rules.
template <class Backend>
class BasicEvaluator {
 public:
  using Value = Backend::Value;
  using Operands = std::span<const Value* const>;

  explicit BasicEvaluator(Backend backend) : backend_(std::move(backend)) {}

  const Backend& backend() const { return backend_; }
  const NoiseModel& model() const { return backend_.model(); }
  // The state of x, once it is known to belong here.
  const State& state_of(const Value* x) const;
  double room(const Value& x) const { return model().room(state_of(&x)); }

  // Under the public key.
  Value encrypt(const Plaintext& message) const;
  // A fresh ciphertext with the bound of the noisier kind of encryption, which plans assume.
  Value with_worst_case_bound(const Value& fresh) const;
  // x with bounds that the caller has proved.
  Value with_bounds(const Value& x, double magnitude, double error, bool is_real) const;

  // Sums take terms at any stages. A product by a plaintext, or by a scalar that is not whole, is
  // left at an odd stage, unless another term lies lower.
  Value add(const Value& a, const Value& b, bool subtract) const;
  Value add_plain(const Value& x, const Plaintext& plaintext, bool subtract) const;
  Value add_scalar(const Value& x, Scalar scalar) const;
  Value weighted_sum(Operands xs, std::span<const Scalar> scalars) const;
  // A weighted sum for each row of a matrix, which is given row by row. All are at one stage.
  std::vector<Value> weighted_sums(Operands xs, std::span<const double> matrix,
                                   const Tick& tick = {}) const;
  Value plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts) const;
  // A product with a plaintext that is rescaled, and may take a reserved level.
  Value mask(const Value& x, const Plaintext& plaintext) const;

  // The sum of a[i] * b[i], in three parts at an odd stage.
  Value tensor(Operands a, Operands b) const;
  // The same, relinearized and rescaled in one rounding. `tick` counts the pairs.
  Value inner_product(Operands a, Operands b, const Tick& tick = {}) const;
  Value relinearize(const Value& x) const;
  // From an odd stage to the next. Three parts are relinearized in the same rounding.
  Value rescale(const Value& x) const;
  // To the stage 2 * level, unless x is there or lower.
  Value drop_to_level(const Value& x, size_t level) const;

  // X -> X^k for each k, from one decomposition. Each k needs its own key.
  std::vector<Value> automorphisms(const Value& x, std::span<const u64> exponents,
                                   const Tick& tick = {}) const;
  // Each map of the inputs, rescaled in its one rounding.
  std::vector<Value> linear_maps(Operands inputs, const LinearMaps& maps,
                                 const Tick& tick = {}) const;

  // For a result that is sent back: x at the lowest level that keeps it safe, reserved or not.
  Value compact(const Value& given) const;
  // Relinearized, plus an encryption of zero and, unless flood_bits is 0, noise that far above x's.
  Value rerandomize(const Value& x, size_t flood_bits) const;
  // x itself or, if it is trivial, its first two parts plus an encryption of zero.
  Value hide_trivial(const Value& x) const;
  // Rerandomized, and with coarse bounds. Without the secret key, it reveals only the size of the
  // plain operands that went into x, to a power of two.
  Value hide_operands(const Value& x) const;

 private:
  // Operands that were brought to one stage.
  struct Aligned {
    std::vector<const Value*> values;
    std::vector<State> states;
    std::list<Value> moved;  // which some of the values point to
  };

  size_t last_level() const;
  // The completed state of an operation's result, if the guard admits it.
  State admit(const State& result, const char* operation) const;
  // The stage of the operand that lies lowest in the chain, of which there must be one.
  size_t lowest_stage(Operands xs) const;
  // The stage at which a product takes these operands.
  size_t product_stage(Operands xs, size_t last_level, const char* operation) const;

  // Steps within an operation, whose results the guard does not see.
  Value rounded(const Value& x, size_t stage) const;
  Value in_two_parts(const Value& x) const;
  Value moved_to(const Value& x, size_t stage) const;
  Aligned align(Operands xs, size_t stage) const;
  // The terms of a sum at this stage, and its plan.
  std::pair<Aligned, SumPlan> prepare_sum(Operands xs, std::span<const Scalar> scalars,
                                          size_t stage) const;
  // The operands of a sum of products, those of `a` first, and the state of its three parts.
  std::pair<Aligned, State> prepare_products(Operands a, Operands b) const;

  Value sum_at(Operands xs, std::span<const Scalar> scalars, size_t stage,
               const char* operation) const;
  Value plain_products(Operands xs, std::span<const Plaintext* const> plaintexts,
                       size_t last_level) const;

  Backend backend_;
};

// Works on the ciphertexts of a context, which must outlive it.
using Evaluator = BasicEvaluator<Residues>;
// Works on states alone, and counts the cost.
using Simulator = BasicEvaluator<Costs>;

extern template class BasicEvaluator<Residues>;
extern template class BasicEvaluator<Costs>;

}  // namespace cyclotome::ckks
