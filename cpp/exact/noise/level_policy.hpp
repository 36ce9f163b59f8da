#pragma once

#include "exact/noise/noise_model.hpp"

namespace cyclotome::exact {

// When a product switches the modulus. To "drop" is to switch to a smaller modulus.
struct ProductMode {
  bool manual = false;  // no drop before the product: the circuit places its own
  // Do now the drop that the next product would need, in the relinearization's rounding.
  bool then_drop = false;
};

struct ProductPlan {
  TensorPlan tensor;
  SwitchPlan relinearization;
  State result;  // after the drop, if there is one
};

struct CrossLevelSum {
  std::vector<i64> weights;  // the integer that each term is multiplied by, before it is switched
  State sum;                 // at the lowest term's rung
  State result;              // after drop_to_best_modulus, if that is asked for
};

// What a linear map's noise depends on.
struct MapWeights {
  std::vector<double> by_input;  // the sum of the norms of the plaintexts that multiply each input
  double switched = 0;           // the same sum, over all baby steps that take a key switch
  size_t giant_steps = 0;        // that take a key switch
  bool as_separate = false;      // counts a rounding for each baby step, although it has none
};

// Decides when ciphertexts drop primes, and so plans each operation from its operands' states.
// make_level_policy picks the subclass once: BGV with static or with dynamic modulus switching,
// leveled BFV, or BFV that drops only when it is told to. The default methods implement static
// levels. BFV has just one level.
class LevelPolicy {
 public:
  explicit LevelPolicy(const Parameters& parameters) : model_(parameters) {}
  virtual ~LevelPolicy() = default;

  const NoiseModel& model() const { return model_; }

  virtual Step add(const State& a, const State& b) const;
  // x as it enters a product with a plaintext: in BGV, a level down if it is a product itself.
  virtual State drop_before_product(const State& x) const { return drop_to(x, product_rung(x)); }
  // x on this level or, past the last, on that. One that is there or below stays as it is.
  State drop_to_level(const State& x, size_t level) const;
  // One level down in BGV, and one prime down otherwise. The last prime is a NoiseBudgetError.
  State mod_switch(const State& x) const;

  // For one or more pairs of two-part operands, the one with more primes first.
  virtual TensorPlan tensor(StatePairs pairs) const = 0;
  ProductPlan multiply(StatePairs pairs, ProductMode mode) const;

  SwitchPlan relinearize(const State& x) const;
  SwitchPlan automorphism(const State& x) const;
  // For inputs at one stage. The plaintexts have the scale for drop_before_product of an input,
  // although that drop comes last. The plan's operand has the rung at which all steps are taken.
  SwitchPlan linear_map(std::span<const State> inputs, const MapWeights& weights) const;

  // For circuits that place their own drops, as AES and bootstraps do. The next two methods and
  // manual products need dynamic switching, and their results never return to the static levels.
  // x, switched to the rung at which its square would have the most noise budget.
  State drop_to_best_modulus(const State& x) const;
  // The sum of scalars[i] * xs[i], for terms on any rungs. If a term's t is smaller than the
  // largest by some factor, its plaintext is multiplied by that factor too.
  CrossLevelSum sum_across_levels(std::span<const State> xs, std::span<const i64> scalars,
                                  bool then_drop) const;
  // x at the stage of `like`, to be added to it. If `truncates`, it just leaves out some primes.
  State switch_like(const State& x, const State& like) const;
  bool truncates(const State& x, const State& like) const;

 protected:
  virtual State drop_around_key_switch(const State& x) const { return x; }
  // The rung that mod_switch goes one level below.
  virtual size_t nominal_rung(const State& x) const { return x.rung; }

  const std::vector<size_t>& levels() const { return model_.levels(); }
  // The next level down or, below the last level, one prime fewer. That is 0 on the last prime.
  size_t level_below(size_t rung) const;
  // The rung at which static levels multiply x, or all of the pairs.
  size_t product_rung(const State& x) const;
  size_t product_rung(StatePairs pairs) const;
  // Switches to a rung and, if that is a level, to its factor.
  State drop_to(const State& x, size_t rung) const;

  // A BGV product at this rung, with no correction of the operands' factors.
  TensorPlan tensor_at(StatePairs pairs, size_t rung) const;
  State off_the_levels(State x) const;

  NoiseModel model_;
};

std::unique_ptr<const LevelPolicy> make_level_policy(const Parameters& parameters);

}  // namespace cyclotome::exact
