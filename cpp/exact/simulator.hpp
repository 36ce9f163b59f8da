#pragma once

#include <limits>

#include "exact/linear_map.hpp"

namespace cyclotome::exact {

// A dry run of a circuit, on states alone. Each method gives the state that the Evaluator's method
// of the same name would, for operands of two parts. A plaintext that it is not given has the
// worst-case norm. In place of the guard, it records the smallest noise budget, and it adds up the
// cost. It refuses a state that these parameters cannot have.
class Simulator {
 public:
  using States = std::span<const State>;

  explicit Simulator(const Parameters& parameters);

  double min_budget() const { return min_budget_; }
  u64 cost() const { return cost_; }
  // For each of BGV's levels, the largest bound of a product that was dropped from it, or else 0.
  const std::vector<double>& dropped_bounds() const { return dropped_bounds_; }
  double limit(const State& x) const { return model_.limit(valid(x)); }
  std::vector<u64> moduli(const State& x) const { return model_.moduli(valid(x)); }

  State encrypt() { return record(model_.fresh_either(), {}); }
  State add(const State& a, const State& b);
  State add_plain(const State& x);
  State add_scalar(const State& x);
  State multiply_plain(const State& x, const Plaintext& plaintext);
  State weighted_sum(States xs, std::span<const i64> scalars);
  std::vector<State> weighted_sums(States xs, std::span<const i64> matrix);
  State plain_sum(States xs);
  State inner_product(States a, States b, ProductMode mode);
  std::vector<State> automorphisms(const State& x, size_t count);
  std::vector<State> linear_maps(States inputs, const LinearMaps& maps);
  State drop_before_product(const State& x);
  State drop_to_level(const State& x, size_t level);
  State drop_to_best_modulus(const State& x);
  State sum_across_levels(States xs, std::span<const i64> scalars, bool then_drop);
  State switch_like(const State& x, const State& like);
  State divide(const State& x, u64 divisor) const { return NoiseModel::divide(valid(x), divisor); }
  State raised() { return record(model_.raised(), switch_work(model_.raised())); }
  State compact(const State& x);
  State raise_bound(const State& x, double bound);
  State rerandomize(const State& x, size_t flood_bits);
  State hide_operands(const State& x);

 private:
  State valid(const State& x) const;
  size_t rows(const State& x) const { return model_.primes(x).count(); }
  State record(const State& result, const Work& work);
  void record_drop(const State& from, const State& to);
  State switch_to(const State& from, const State& to);
  Work switch_work(const State& x) const;

  std::unique_ptr<const LevelPolicy> policy_;
  const NoiseModel& model_;
  std::vector<SwitchCosts> switches_;  // by set of keys
  double min_budget_ = std::numeric_limits<double>::infinity();
  std::vector<double> dropped_bounds_;
  u64 cost_ = 0;
};

}  // namespace cyclotome::exact
