#include "scheme/rehearsal.hpp"

#include <algorithm>
#include <limits>

#include "base/errors.hpp"

namespace cyclotome {

Rehearsal::Rehearsal(const Parameters& parameters)
    : model_(parameters),
      top_(model_.fresh_either().rung),
      least_budget_(std::numeric_limits<double>::infinity()) {
  for (const KeyPlan& plan : parameters.keys) switches_.emplace_back(parameters, plan);
}

State Rehearsal::own(const State& x) const {
  require(model_.parameters().t() % x.t == 0 && x.rung <= top_ &&
              x.level <= model_.parameters().chain.levels.size() &&
              (model_.parameters().options.dynamic || !x.adrift),
          "a state belongs to its rehearsal");
  return x;
}

std::vector<u64> Rehearsal::moduli(const State& x) const {
  return members(model_.parameters().chain.q, model_.primes(x));
}

State Rehearsal::note(const State& result, const Work& work) {
  least_budget_ = std::min(least_budget_, model_.budget(result));
  cost_ += work.cost(model_.parameters().ring);
  return result;
}

State Rehearsal::move(const State& from, const State& to) {
  return note(to, drop_work(model_.primes(from), model_.primes(to)));
}

Work Rehearsal::switch_work(const State& x) const {
  return switches_[model_.key_set(x)].work(model_.primes(x));
}

// Rows that are only added come from memory, as those of a key do.
State Rehearsal::add(const State& a, const State& b) {
  const Step step = model_.add(a, b);
  move(a, step.left);
  move(b, step.right);
  return note(step.result, {.key_rows = 4 * prime_count(step.result)});
}

State Rehearsal::add_plain(const State& x) {
  return note(model_.add_plain(x), {.transforms = prime_count(x) + 1});
}

State Rehearsal::add_scalar(const State& x) {
  return note(model_.add_scalar(x), {.key_rows = prime_count(x)});
}

State Rehearsal::weighted_sum(States xs, std::span<const i64> scalars) {
  require(xs.size() == scalars.size(), "a weighted sum takes pairs");
  std::vector<State> terms;
  for (size_t i = 0; i < xs.size(); ++i) {
    const Modulus t(xs[i].t);
    terms.push_back(NoiseModel::multiply_scalar(xs[i], t.centre(t.reduce_signed(scalars[i]))));
  }
  const State sum = NoiseModel::sum(terms);
  return note(sum, {.key_rows = 2 * xs.size() * prime_count(sum)});
}

State Rehearsal::settle(const State& x) { return move(x, model_.settle(x)); }

State Rehearsal::plain_sum(States xs) {
  std::vector<State> terms;
  for (const State& x : xs) terms.push_back(model_.multiply_plain(x, model_.worst_norm(x.t)));
  const State sum = NoiseModel::sum(terms);
  const size_t rows = xs.size() * prime_count(sum);
  return note(sum, {.transforms = rows + xs.size(), .key_rows = 2 * rows});
}

State Rehearsal::multiply_plain(const State& x, const Plaintext& plaintext) {
  const State settled = settle(x);
  const double norm = plaintext.norm(model_.plain_scale(settled), model_);
  return note(model_.multiply_plain(settled, norm), {.key_rows = 2 * prime_count(settled)});
}

Rehearsal::Pairs Rehearsal::paired(States a, States b) const {
  require(a.size() == b.size(), "an inner product takes pairs");
  Pairs pairs;
  for (size_t i = 0; i < a.size(); ++i) {
    auto& [left, right] = pairs.emplace_back(a[i], b[i]);
    if (prime_count(left) < prime_count(right)) std::swap(left, right);
  }
  return pairs;
}

State Rehearsal::relinearized(const Pairs& pairs, const ProductPlan& plan) {
  for (size_t i = 0; i < pairs.size(); ++i) {
    move(pairs[i].first, plan.steps[i].left);
    move(pairs[i].second, plan.steps[i].right);
    note(plan.result, product_work(model_.parameters().options.scheme, prime_count(plan.result)));
  }
  const SwitchPlan last = model_.relinearize(plan.result);
  return note(last.result, switch_work(last.operand));
}

State Rehearsal::inner_product(States a, States b, bool onward) {
  const Pairs pairs = paired(a, b);
  const State result = relinearized(pairs, model_.tensor(pairs));
  return onward ? note(model_.settle(result), {}) : result;
}

State Rehearsal::product_in_place(States a, States b, bool sheds) {
  const Pairs pairs = paired(a, b);
  const State result = relinearized(pairs, model_.tensor_in_place(pairs));
  return sheds ? note(model_.shed(result), {}) : result;
}

State Rehearsal::linear_map(const State& x,
                            std::span<const std::pair<u64, const Plaintext*>> terms) {
  const SwitchPlan plan = model_.linear_map(x, map_weights(x, terms, model_));
  Work work = switch_work(plan.operand);
  work.key_rows = terms.size() * (work.key_rows + (4 * prime_count(plan.operand)));
  return note(plan.result, work);
}

State Rehearsal::automorphisms(const State& x, size_t count) {
  const SwitchPlan plan = model_.automorphism(x);
  move(x, plan.operand);
  for (size_t i = 0; i < count; ++i) note(plan.result, switch_work(plan.operand));
  return plan.result;
}

State Rehearsal::blend(States xs, std::span<const i64> scalars, bool sheds) {
  const BlendPlan plan = model_.blend(xs, scalars, sheds);
  const State& highest = *std::ranges::max_element(xs, {}, &State::rung);
  note(plan.result, {.key_rows = 2 * xs.size() * prime_count(plan.sum)});
  return move(highest, plan.result);
}

// If x showed its value, an encryption of zero would hide that first.
State Rehearsal::compact(const State& x) {
  note(model_.rerandomize(x, 0), {});
  return move(x, model_.compact(x));
}

State Rehearsal::rerandomize(const State& x, size_t flood_bits) {
  return note(model_.rerandomize(x, model_.flood_width(x, flood_bits)),
              {.transforms = 5 * prime_count(x)});
}

// What a circuit lacks in budget is measured before the rounding, which stops short of the limit.
State Rehearsal::hide_operands(const State& x) {
  rerandomize(x, 0);
  return model_.hide_operands(x);
}

}  // namespace cyclotome
