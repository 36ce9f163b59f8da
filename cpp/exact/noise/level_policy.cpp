#include "exact/noise/level_policy.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"

namespace cyclotome::exact {
namespace {

// The operand of a sum that keeps its primes and factor. The other one is switched to them. That is
// the one with the larger modulus, since the drop divides the noise of its correction; or else the
// one not yet multiplied, which has the budget for a correction; or else the less noisy one.
const State& sum_target(const State& a, const State& b) {
  const auto key = [](const State& x) { return std::tuple(x.rung, !x.multiplied, -x.bound); };
  return key(a) > key(b) ? b : a;
}

size_t highest_common_rung(StatePairs pairs) {
  size_t rung = ~size_t{0};
  for (const auto& [a, b] : pairs) rung = std::min({rung, a.rung, b.rung});
  return rung;
}

struct FixedBfv final : LevelPolicy {
  using LevelPolicy::LevelPolicy;
  TensorPlan tensor(StatePairs pairs) const override {
    return model_.bfv_tensor(pairs, product_rung(pairs));
  }
};

// BFV on the fewest primes that cost almost no noise budget (KPZ, section 3.2 and Remark 3.3).
class LeveledBfv final : public LevelPolicy {
 public:
  using LevelPolicy::LevelPolicy;

  TensorPlan tensor(StatePairs pairs) const override {
    std::vector<std::pair<State, State>> assumed;
    for (const auto& [a, b] : pairs) assumed.emplace_back(with_margin(a), with_margin(b));
    const auto at = [&](size_t rung) { return model_.bfv_tensor(assumed, rung).result; };
    return model_.bfv_tensor(pairs, lowest_rung(product_rung(pairs), kProductDropTolerance, at));
  }

 protected:
  State drop_around_key_switch(const State& x) const override {
    const auto at = [&, assumed = with_margin(x)](size_t rung) { return drop_to(assumed, rung); };
    return drop_to(x, lowest_rung(x.rung, kKeySwitchDropTolerance, at));
  }

 private:
  State with_margin(State x) const {
    x.bound = std::max(x.bound - model_.bounds().drop_margin(), 0.0);
    return x;
  }

  // The lowest rung at which the result at(rung) has at most `tolerance` less budget than here.
  size_t lowest_rung(size_t rung, double tolerance, const std::function<State(size_t)>& at) const {
    const double min_budget = model_.budget_after_rotation(at(rung)) - tolerance;
    while (rung > 1 && model_.budget_after_rotation(at(rung - 1)) >= min_budget) --rung;
    return rung;
  }
};

// BGV that drops one level before each product (KPZ, section 4), and further levels while that
// leaves more budget. Below the last level there is no common factor, so sums need corrections. It
// goes there only for a product that would otherwise fail.
struct StaticBgv final : LevelPolicy {
  using LevelPolicy::LevelPolicy;

  TensorPlan tensor(StatePairs pairs) const override {
    size_t rung = product_rung(pairs);
    const auto prepare = [&](const State& x) { return drop_to(x, rung); };
    TensorPlan plan = model_.bgv_tensor(pairs, prepare);
    while (level_below(rung) > 0 && (rung > levels().back() || model_.budget(plan.result) <= 0)) {
      rung = level_below(rung);
      TensorPlan lower = model_.bgv_tensor(pairs, prepare);
      if (model_.budget(lower.result) <= model_.budget(plan.result)) break;
      plan = std::move(lower);
    }
    return plan;
  }
};

// BGV in which each product takes the rung that leaves it the most budget (GHS, section 3.3).
//
// Ciphertexts with different histories then have different factors, and a sum of two may cost
// log2(t/2) bits. So that `depth` still holds, a ciphertext leaves the static schedule only if that
// gains as many bits, and returns to it when a sum needs that. At t = 2 or 3 corrections are free.
class DynamicBgv final : public LevelPolicy {
 public:
  using LevelPolicy::LevelPolicy;

  Step add(const State& a, const State& b) const override {
    if (!a.off_schedule && !b.off_schedule) return LevelPolicy::add(a, b);
    const State& target = sum_target(a, b);
    const bool keeps_a = &target == &a;
    const State& moved = keeps_a ? b : a;
    Step step = model_.add_at(a, b, target);

    // Even additions + 1 terms this small add under 1/8 bit, which the search allows at each level.
    const double negligible =
        target.bound - 4 - log2_of(model_.parameters().options.circuit.additions + 1);
    const bool free = (moved.off_schedule && std::abs(model_.correction(moved, target)) == 1) ||
                      (keeps_a ? step.right : step.left).bound <= negligible;
    if (std::max(a.level, b.level) < levels().size() && !(target.off_schedule && free)) {
      return model_.add_at(a, b, sum_target(on_schedule(a), on_schedule(b)));
    }
    const State& deeper = std::pair(depth(a), a.level) >= std::pair(depth(b), b.level) ? a : b;
    step.result.level = deeper.level;
    step.result.multiplied = deeper.multiplied;
    step.result.off_schedule = true;
    return step;
  }

  // A product with a plaintext is linear, so an earlier drop would gain nothing.
  State drop_before_product(const State& x) const override {
    if (!x.off_schedule) return LevelPolicy::drop_before_product(x);
    State next = x;
    next.level = std::min(depth(x), levels().size());
    next.multiplied = false;
    return next;
  }

  TensorPlan tensor(StatePairs pairs) const override {
    size_t level = 0;
    double max_bound = 0;
    for (const auto& [a, b] : pairs) {
      level = std::max({level, depth(a), depth(b)});
      max_bound = std::max({max_bound, a.bound, b.bound});
    }
    const auto budget = [&](const TensorPlan& x) { return model_.budget_after_rotation(x.result); };
    // Once a drop has divided away all of the noise, a lower rung only loses budget.
    const size_t highest = highest_common_rung(pairs);
    TensorPlan best = tensor_at(pairs, highest);
    for (size_t rung = highest; rung > 1; --rung) {
      if (model_.ladder().log_q(highest) - model_.ladder().log_q(rung) > max_bound) break;
      TensorPlan plan = tensor_at(pairs, rung - 1);
      if (budget(plan) > budget(best)) best = std::move(plan);
    }

    if (level < levels().size()) {
      TensorPlan scheduled = model_.bgv_tensor(pairs, [&](const State& x) {
        return model_.switch_to(x, levels()[level], model_.level_factor(level));
      });
      const double correction = model_.bounds().correction();
      scheduled.result.off_schedule = correction == 0;
      const double gain = budget(best) - budget(scheduled);
      if (gain < correction && model_.budget(scheduled.result) > 0) best = std::move(scheduled);
    }
    best.result.level = std::min(level, levels().size());
    return best;
  }

 protected:
  size_t nominal_rung(const State& x) const override {
    const bool has_level_below = x.off_schedule && x.level + 1 < levels().size();
    return has_level_below ? std::min(x.rung, levels()[x.level]) : x.rung;
  }

 private:
  // The multiplicative depth of x.
  static size_t depth(const State& x) { return x.level + (x.multiplied ? 1 : 0); }

  // x with the primes and the factor that static switching would give it.
  State on_schedule(const State& x) const {
    if (!x.off_schedule) return x;
    const u64 factor = Modulus(x.t).pow(model_.level_factor(x.level), x.multiplied ? 2 : 1);
    State back = model_.switch_to(x, levels()[x.level], factor);
    back.multiplied = x.multiplied;
    back.off_schedule = false;
    return back;
  }
};

}  // namespace

std::unique_ptr<const LevelPolicy> make_level_policy(const Parameters& parameters) {
  const Options& options = parameters.options;
  if (options.bgv.dynamic) return std::make_unique<DynamicBgv>(parameters);
  if (options.scheme == Scheme::kBgv) return std::make_unique<StaticBgv>(parameters);
  if (options.bfv.multiplication != Multiplication::kLeveled)
    return std::make_unique<FixedBfv>(parameters);
  return std::make_unique<LeveledBfv>(parameters);
}

size_t LevelPolicy::level_below(size_t rung) const {
  const auto below = std::ranges::find_if(levels(), [&](size_t level) { return level < rung; });
  return below == levels().end() ? model_.ladder().shorter(rung) : *below;
}

size_t LevelPolicy::product_rung(const State& x) const {
  return x.multiplied && x.rung > levels().back() ? level_below(x.rung) : x.rung;
}

size_t LevelPolicy::product_rung(StatePairs pairs) const {
  size_t rung = model_.ladder().top();
  for (const auto& [a, b] : pairs) rung = std::min({rung, product_rung(a), product_rung(b)});
  return rung;
}

State LevelPolicy::drop_to(const State& x, size_t rung) const {
  if (rung == x.rung) return x;
  const auto level = static_cast<size_t>(std::ranges::find(levels(), rung) - levels().begin());
  State to = level == levels().size() ? model_.switch_to(x, rung)
                                      : model_.switch_to(x, rung, model_.level_factor(level));
  to.level = level;
  to.off_schedule = x.off_schedule && model_.bounds().correction() == 0;
  return to;
}

Step LevelPolicy::add(const State& a, const State& b) const {
  return model_.add_at(a, b, sum_target(a, b));
}

State LevelPolicy::drop_to_level(const State& x, size_t level) const {
  return drop_to(x, std::min(x.rung, levels()[std::min(level, levels().size() - 1)]));
}

State LevelPolicy::mod_switch(const State& x) const {
  if (model_.ladder().shorter(x.rung) == 0) {
    throw NoiseBudgetError("This ciphertext is on its last prime, so there is none to drop.");
  }
  return drop_to(x, level_below(nominal_rung(x)));
}

ProductPlan LevelPolicy::multiply(StatePairs pairs, ProductMode mode) const {
  require(!pairs.empty(), "a product needs operands");
  TensorPlan product = mode.manual ? tensor_at(pairs, highest_common_rung(pairs)) : tensor(pairs);
  const SwitchPlan relinearization = relinearize(product.result);
  State result = relinearization.result;
  if (mode.then_drop) {
    result = mode.manual ? drop_to_best_modulus(result) : drop_before_product(result);
  }
  return {std::move(product), relinearization, result};
}

SwitchPlan LevelPolicy::relinearize(const State& x) const {
  const SwitchPlan plan = automorphism(x);
  return {plan.operand, drop_around_key_switch(plan.result)};
}

SwitchPlan LevelPolicy::automorphism(const State& x) const {
  const State operand = drop_around_key_switch(x);
  return {operand, model_.switch_key(operand)};
}

// The plaintexts multiply the errors of the baby steps' keys, but no rounding.
SwitchPlan LevelPolicy::linear_map(std::span<const State> inputs, const MapWeights& weights) const {
  size_t rung = 0;
  for (const State& x : inputs) rung = std::max(rung, drop_around_key_switch(x).rung);
  const State operand = drop_to(inputs[0], rung);
  const State dropped = drop_before_product(operand);
  const NoiseModel::KeySwitch& added = model_.key_switch(operand);
  State sum = operand;
  sum.factor = Modulus(sum.t).multiply(operand.factor, model_.plain_scale(dropped));
  sum.bound =
      NoiseModel::scaled(weights.as_separate ? added.total : added.errors, weights.switched);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double bound = drop_to(inputs[i], rung).bound;
    sum.bound = log_sum(NoiseModel::scaled(bound, weights.by_input[i]), sum.bound);
  }
  if (weights.giant_steps > 0) {
    sum.bound = log_sum(sum.bound, added.total + log2_of(weights.giant_steps));
  }

  State result = model_.multiply_plain(dropped, 1);
  result.bound = model_.switch_to(sum, result.rung, result.factor).bound;
  if (result.rung == operand.rung && added.special > 0) {
    result.bound = log_sum(result.bound, model_.bounds().rounding());
  }
  return {sum, drop_around_key_switch(result)};
}

State LevelPolicy::off_the_levels(State x) const {
  require(model_.parameters().options.bgv.dynamic, "manual drops need dynamic switching");
  x.level = levels().size();
  x.off_schedule = true;
  return x;
}

TensorPlan LevelPolicy::tensor_at(StatePairs pairs, size_t rung) const {
  auto plan = model_.bgv_tensor(pairs, [&](const State& x) { return model_.switch_to(x, rung); });
  plan.result = off_the_levels(plan.result);
  return plan;
}

State LevelPolicy::drop_to_best_modulus(const State& x) const {
  const Ladder& ladder = model_.ladder();
  const auto gain = [&](const State& y) { return ladder.log_q(y.rung) - (2 * y.bound); };
  State best = x;
  for (size_t rung = x.rung - 1; rung > 0; --rung) {
    if (const State y = model_.switch_to(x, rung); gain(y) > gain(best)) best = y;
    if (ladder.log_q(x.rung) - ladder.log_q(rung) > x.bound) break;
  }
  return off_the_levels(best);
}

// The result's factor is free, so it can give any one term the weight 1. This tries each term, and
// keeps the least noisy.
CrossLevelSum LevelPolicy::sum_across_levels(std::span<const State> xs,
                                             std::span<const i64> scalars, bool then_drop) const {
  require(!xs.empty() && xs.size() == scalars.size(), "a weighted sum takes pairs");
  State sum = off_the_levels(std::ranges::min(xs, {}, &State::rung));
  sum.t = std::ranges::max(xs, {}, &State::t).t;
  std::vector<u64> ratios;  // of each term's weight to the result's factor
  std::vector<u64> factors;
  for (size_t i = 0; i < xs.size(); ++i) {
    require(sum.t % xs[i].t == 0 && xs[i].parts == 2,
            "each term has two parts, and a t that divides the largest");
    const Modulus t(xs[i].t);
    ratios.push_back(t.divide(t.reduce_signed(scalars[i]), model_.factor_at(xs[i], sum.rung)));
    if (std::gcd(ratios[i], sum.t) == 1) factors.push_back(t.inverse(ratios[i]));
  }
  if (factors.empty()) factors.push_back(1);

  std::vector<CrossLevelSum> plans;
  for (const u64 factor : factors) {
    CrossLevelSum& plan = plans.emplace_back(CrossLevelSum{{}, sum, {}});
    plan.sum.factor = factor;
    for (size_t i = 0; i < xs.size(); ++i) {
      const Modulus t(xs[i].t);
      plan.weights.push_back(t.centre(t.multiply(t.reduce(factor), ratios[i])));
      double bound = NoiseModel::multiply_scalar(xs[i], plan.weights[i]).bound;
      if (xs[i].rung != sum.rung) {
        bound += model_.ladder().log_q(sum.rung) - model_.ladder().log_q(xs[i].rung);
        bound = log_sum(bound, model_.bounds().rounding());
      }
      plan.sum.bound = i == 0 ? bound : log_sum(plan.sum.bound, bound);
    }
  }
  CrossLevelSum best =
      std::ranges::min(plans, {}, [](const CrossLevelSum& x) { return x.sum.bound; });
  best.result = then_drop ? drop_to_best_modulus(best.sum) : best.sum;
  return best;
}

State LevelPolicy::switch_like(const State& x, const State& like) const {
  require(model_.parameters().options.bgv.dynamic && x.t == like.t,
          "a manual switch needs dynamic switching, and one t");
  State to = like;
  to.parts = x.parts;
  to.bound = truncates(x, like) ? x.bound : model_.switch_to(x, like.rung, like.factor).bound;
  return to;
}

// BGV's invariant also holds modulo a divisor of Q. That takes no transform, but it does not scale
// the noise down, so it is only for a term whose noise is negligible in the sum.
bool LevelPolicy::truncates(const State& x, const State& like) const {
  constexpr double kNegligibleBits = 10;
  return (model_.primes(like) & ~model_.primes(x)).none() && x.factor == like.factor &&
         x.bound <= like.bound - kNegligibleBits;
}

}  // namespace cyclotome::exact
