#include "ckks/backends/costs.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cyclotome::ckks {

Costs Costs::unguarded() const {
  Costs copy = *this;
  copy.is_guarded_ = false;
  return copy;
}

const State& Costs::state_of(const State* x) const {
  require(x->stage < model_->stage_count(), "a state belongs to its simulator");
  return *x;
}

State Costs::guard(const State& result, const char* /*operation*/) const {
  const State x = model_->completed(result);
  record_->min_budget = std::min(record_->min_budget, model_->budget(x));
  record_->min_room = std::min(record_->min_room, model_->room(x));
  return x;
}

Work Costs::switch_work(size_t stage) const {
  return switches_.work(model_->level(stage).primes, model_->key_switch(stage).special);
}

void Costs::count(const Work& work, size_t times) const {
  record_->cost += times * work.cost(model_->parameters().ring);
}

void Costs::count_relinearization(size_t stage, const State& result) const {
  count(switch_work(stage));
  count(merged_drop_work(model_->level(stage).primes, model_->primes(result)));
}

State Costs::add_zero(const State& x, size_t /*flood_width*/, const State& result) const {
  count({.transforms = 5 * rows(x)});
  return result;
}

State Costs::add_plain(const State& x, const Plaintext& /*plaintext*/, bool /*subtract*/,
                       const State& result) const {
  count({.transforms = rows(x) + 1});
  return result;
}

State Costs::add_scalar(const State& x, Scalar /*scalar*/, const State& result) const {
  count({.key_rows = rows(x)});
  return result;
}

// A sum is limited by memory bandwidth, so its rows cost as much as those of a key.
State Costs::sum(Operands /*xs*/, std::span<const Scalar> /*scalars*/, const SumPlan& plan) const {
  for (const auto& [primes, terms] : plan.groups) {
    count({.key_rows = 2 * primes.count()}, terms.size());
    count(drop_work(primes, model_->primes(plan.result)));
  }
  return plan.result;
}

// The terms come from memory once, and then from the cache.
std::vector<State> Costs::matrix_product(Operands xs, std::span<const double> matrix,
                                         DoubleDouble /*scale*/, std::span<const State> results,
                                         const Tick& /*tick*/) const {
  count({.multiplications = 2 * matrix.size(), .key_rows = 2 * xs.size()}, rows(results[0]));
  return {results.begin(), results.end()};
}

State Costs::plain_sum(Operands xs, std::span<const Plaintext* const> /*plaintexts*/,
                       const State& result) const {
  count({.transforms = rows(result) + 1, .key_rows = 2 * rows(result)}, xs.size());
  return result;
}

State Costs::products(Operands a, Operands /*b*/, const State& result, const Tick& /*tick*/) const {
  count(tensor_work(rows(*a[0])), a.size());
  if (result.parts == 2) count_relinearization(a[0]->stage + 1, result);
  return result;
}

State Costs::round(const State& x, const State& result) const {
  if (x.parts == 3) {
    count_relinearization(x.stage, result);
  } else {
    count(drop_work(model_->primes(x), model_->primes(result)));
  }
  return result;
}

std::vector<State> Costs::automorphisms(const State& x, std::span<const u64> exponents,
                                        const State& result, const Tick& /*tick*/) const {
  count(switch_work(x.stage), exponents.size());
  std::vector images(exponents.size(), result);
  return images;
}

std::vector<State> Costs::linear_maps(Operands xs, const LinearMaps& maps,
                                      std::span<const State> results, const Tick& /*tick*/) const {
  const State& x = *xs[0];
  count(maps.work(switch_work(x.stage), rows(x), model_->key_switch(x.stage).special));
  count(merged_drop_work(model_->primes(x), model_->primes(results[0])), results.size());
  return {results.begin(), results.end()};
}

}  // namespace cyclotome::ckks
