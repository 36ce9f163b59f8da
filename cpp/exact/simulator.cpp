#include "exact/simulator.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "exact/noise/matrix_plan.hpp"

namespace cyclotome::exact {

Simulator::Simulator(const Parameters& parameters)
    : policy_(make_level_policy(parameters)),
      model_(policy_->model()),
      dropped_bounds_(model_.levels().size()) {
  for (const KeyPlan& plan : parameters.keys) switches_.emplace_back(parameters, plan);
}

State Simulator::valid(const State& x) const {
  require(model_.parameters().t() % x.t == 0 && x.rung <= model_.ladder().top() &&
              x.level <= model_.levels().size() &&
              (model_.parameters().options.bgv.dynamic || !x.off_schedule),
          "a state belongs to its simulator");
  return x;
}

State Simulator::record(const State& result, const Work& work) {
  min_budget_ = std::min(min_budget_, model_.budget(result));
  cost_ += work.cost(model_.parameters().ring);
  return result;
}

void Simulator::record_drop(const State& from, const State& to) {
  if (!from.multiplied || from.rung == to.rung || from.level >= dropped_bounds_.size()) return;
  dropped_bounds_[from.level] = std::max(dropped_bounds_[from.level], from.bound);
}

State Simulator::switch_to(const State& from, const State& to) {
  record_drop(from, to);
  return record(to, drop_work(model_.primes(from), model_.primes(to)));
}

Work Simulator::switch_work(const State& x) const {
  const NoiseModel::KeySwitch& planned = model_.key_switch(x);
  return switches_[planned.key_set].work(model_.primes(x), planned.special);
}

// A sum is limited by memory bandwidth, so its rows cost as much as those of a key.
State Simulator::add(const State& a, const State& b) {
  const Step step = policy_->add(valid(a), valid(b));
  switch_to(a, step.left);
  switch_to(b, step.right);
  return record(step.result, {.key_rows = 4 * rows(step.result)});
}

State Simulator::add_plain(const State& x) {
  return record(model_.add_plain(valid(x)), {.transforms = rows(valid(x)) + 1});
}

State Simulator::add_scalar(const State& x) {
  return record(model_.add_scalar(valid(x)), {.key_rows = rows(valid(x))});
}

State Simulator::multiply_plain(const State& x, const Plaintext& plaintext) {
  const State dropped = drop_before_product(x);
  const double norm = plaintext.norm(model_.plain_scale(dropped), model_);
  return record(model_.multiply_plain(dropped, norm), {.key_rows = 2 * rows(dropped)});
}

State Simulator::weighted_sum(States xs, std::span<const i64> scalars) {
  require(xs.size() == scalars.size(), "a weighted sum takes pairs");
  std::vector<State> terms;
  for (size_t i = 0; i < xs.size(); ++i) {
    const i64 weight = Modulus(xs[i].t).centre_signed(scalars[i]);
    terms.push_back(NoiseModel::multiply_scalar(valid(xs[i]), weight));
  }
  const State sum = NoiseModel::sum(terms);
  return record(sum, {.key_rows = 2 * xs.size() * rows(sum)});
}

// The terms come from memory once, and then from the cache.
std::vector<State> Simulator::weighted_sums(States xs, std::span<const i64> matrix) {
  for (const State& x : xs) valid(x);
  std::vector<State> sums = plan_weighted_sums(xs, matrix).sums;
  const size_t count = xs.size() * rows(sums[0]);
  for (const State& sum : sums) record(sum, {.multiplications = count});
  record(sums[0], {.key_rows = 2 * count});
  return sums;
}

State Simulator::plain_sum(States xs) {
  std::vector<State> terms;
  for (const State& x : xs)
    terms.push_back(model_.multiply_plain(valid(x), model_.worst_norm(x.t)));
  const State sum = NoiseModel::sum(terms);
  const size_t count = xs.size() * rows(sum);
  return record(sum, {.transforms = count + xs.size(), .key_rows = 2 * count});
}

State Simulator::inner_product(States a, States b, ProductMode mode) {
  require(a.size() == b.size(), "an inner product takes pairs");
  std::vector<std::pair<State, State>> pairs;
  for (size_t i = 0; i < a.size(); ++i) {
    auto& [left, right] = pairs.emplace_back(valid(a[i]), valid(b[i]));
    if (rows(left) < rows(right)) std::swap(left, right);
  }
  const auto [product, relinearization, result] = policy_->multiply(pairs, mode);
  for (size_t i = 0; i < pairs.size(); ++i) {
    switch_to(pairs[i].first, product.steps[i].left);
    switch_to(pairs[i].second, product.steps[i].right);
    record(product.result, model_.parameters().product_work(rows(product.result)));
  }
  record(relinearization.result, switch_work(relinearization.operand));
  record_drop(relinearization.result, result);
  return record(result, {});
}

std::vector<State> Simulator::automorphisms(const State& x, size_t count) {
  const SwitchPlan plan = policy_->automorphism(valid(x));
  switch_to(x, plan.operand);
  std::vector<State> images(count);
  for (State& image : images) image = record(plan.result, switch_work(plan.operand));
  return images;
}

std::vector<State> Simulator::linear_maps(States inputs, const LinearMaps& maps) {
  for (const State& x : inputs) valid(x);
  const std::vector<SwitchPlan> plans = maps.plan(inputs, *policy_);
  const State& operand = plans[0].operand;
  Work work = maps.work(switch_work(operand), rows(operand), model_.key_switch(operand).special);
  std::vector<State> results;
  for (const SwitchPlan& plan : plans)
    results.push_back(record(plan.result, std::exchange(work, {})));
  return results;
}

State Simulator::drop_before_product(const State& x) {
  return switch_to(x, policy_->drop_before_product(valid(x)));
}

State Simulator::drop_to_level(const State& x, size_t level) {
  return switch_to(x, policy_->drop_to_level(valid(x), level));
}

State Simulator::drop_to_best_modulus(const State& x) {
  return switch_to(x, policy_->drop_to_best_modulus(valid(x)));
}

State Simulator::sum_across_levels(States xs, std::span<const i64> scalars, bool then_drop) {
  for (const State& x : xs) valid(x);
  const CrossLevelSum plan = policy_->sum_across_levels(xs, scalars, then_drop);
  record(plan.result, {.key_rows = 2 * xs.size() * rows(plan.sum)});
  return switch_to(std::ranges::max(xs, {}, &State::rung), plan.result);
}

State Simulator::switch_like(const State& x, const State& like) {
  const State result = policy_->switch_like(valid(x), valid(like));
  return policy_->truncates(x, like) ? record(result, {}) : switch_to(x, result);
}

// x might be trivial, and would then need the budget for an encryption of zero.
State Simulator::compact(const State& x) {
  record(model_.rerandomize(valid(x), 0), {});
  return switch_to(x, model_.compact(x));
}

State Simulator::raise_bound(const State& x, double bound) {
  return record(NoiseModel::raise_bound(valid(x), bound), {});
}

State Simulator::rerandomize(const State& x, size_t flood_bits) {
  const size_t width = model_.flood_width(valid(x), flood_bits);
  return record(model_.rerandomize(x, width), {.transforms = 5 * rows(x)});
}

// The budget is recorded before the bound is rounded up, which never makes a ciphertext fail.
State Simulator::hide_operands(const State& x) {
  rerandomize(x, 0);
  return model_.hide_operands(x);
}

}  // namespace cyclotome::exact
