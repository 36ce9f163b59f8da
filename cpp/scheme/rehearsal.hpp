// A circuit's dry run, on states alone.
#pragma once

#include "scheme/cost.hpp"
#include "scheme/plaintext.hpp"

namespace cyclotome {

// Gives the states that Context's operations of the same names would, for operands of two parts.
// A plaintext that it is not given is blind. In place of the guard it keeps the least budget, and
// it adds up the cost.
class Rehearsal {
 public:
  using States = std::span<const State>;

  explicit Rehearsal(const Parameters& parameters);

  double least_budget() const { return least_budget_; }
  double limit(const State& x) const { return model_.limit(x); }
  u64 cost() const { return cost_; }
  // Refuses a state that names primes which these parameters lack.
  State own(const State& x) const;
  std::vector<u64> moduli(const State& x) const;

  State encrypt() { return note(model_.fresh_either(), {}); }
  State add(const State& a, const State& b);
  State add_plain(const State& x);
  State add_scalar(const State& x);
  State weighted_sum(States xs, std::span<const i64> scalars);
  State settle(const State& x);
  State plain_sum(States xs);
  State inner_product(States a, States b, bool onward);
  State multiply_plain(const State& x, const Plaintext& plaintext);
  State product_in_place(States a, States b, bool sheds);
  State shed(const State& x) { return move(x, model_.shed(x)); }
  State linear_map(const State& x, std::span<const std::pair<u64, const Plaintext*>> terms);
  // The state of each of `count` images.
  State automorphisms(const State& x, size_t count);
  State blend(States xs, std::span<const i64> scalars, bool sheds);
  State raised() { return note(model_.raised(), switch_work(model_.raised())); }
  State compact(const State& x);
  State rerandomize(const State& x, size_t flood_bits);
  State hide_operands(const State& x);

 private:
  size_t prime_count(const State& x) const { return model_.primes(x).count(); }
  using Pairs = std::vector<std::pair<State, State>>;
  Pairs paired(States a, States b) const;
  State relinearized(const Pairs& pairs, const ProductPlan& plan);
  State note(const State& result, const Work& work);
  State move(const State& from, const State& to);
  Work switch_work(const State& x) const;

  NoiseModel model_;
  size_t top_;
  std::vector<SwitchCosts> switches_;  // by set of keys
  double least_budget_;
  u64 cost_ = 0;
};

}  // namespace cyclotome
