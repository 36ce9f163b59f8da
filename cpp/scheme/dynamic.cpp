// BGV's dynamic modulus switching (GHS, section 3.3): each product takes the rung that leaves it
// the most budget.
//
// Ciphertexts with different pasts then have different factors, and a sum of two may cost log2(t/2)
// bits. So that `depth` still holds, a ciphertext leaves the static levels only with that much more
// budget than it would have on them, and goes back when a sum needs it to. At t = 2 or 3 there is
// nothing to correct, and it never has to.
#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {
namespace {

// The products behind x.
size_t depth_of(const State& x) { return x.level + (x.multiplied ? 1 : 0); }

}  // namespace

// x with the primes and the factor that static switching would give it.
State NoiseModel::home(const State& x) const {
  if (!x.adrift) return x;
  const u64 factor = level_factors_[x.level];
  State at_home =
      move(x, levels()[x.level], x.multiplied ? Modulus(x.t).multiply(factor, factor) : factor);
  at_home.multiplied = x.multiplied;
  at_home.adrift = false;
  return at_home;
}

Step NoiseModel::dynamic_add(const State& a, const State& b) const {
  const bool keeps_a = &keeper(a, b) == &a;
  const State& kept = keeps_a ? a : b;
  const State& moved = keeps_a ? b : a;
  const State& deeper = std::pair(depth_of(a), a.level) >= std::pair(depth_of(b), b.level) ? a : b;
  Step step = add_as(a, b, kept);

  // A level's worth of such terms costs less than the 1/8 bit that parameter choice allows.
  const double negligible =
      kept.bound - 4 - std::log2(static_cast<double>(parameters_.options.additions + 1));
  const bool free = (moved.adrift && std::abs(correction(moved, kept)) == 1) ||
                    (keeps_a ? step.right : step.left).bound <= negligible;
  if (std::max(a.level, b.level) < levels().size() && !(kept.adrift && free)) {
    return add_as(a, b, keeper(home(a), home(b)));
  }
  step.result.level = deeper.level;
  step.result.multiplied = deeper.multiplied;
  step.result.adrift = true;
  return step;
}

ProductPlan NoiseModel::dynamic_tensor(Pairs pairs) const {
  size_t level = 0;
  size_t highest = ladder_.top();
  double most_noise = 0;
  for (const auto& [a, b] : pairs) {
    level = std::max({level, depth_of(a), depth_of(b)});
    highest = std::min({highest, a.rung, b.rung});
    most_noise = std::max({most_noise, a.bound, b.bound});
  }
  const auto freely_at = [&](size_t rung) {
    return bgv_tensor(pairs, [&](const State& x) { return move(x, rung, factor_at(x, rung)); });
  };
  // Once the noise has all been divided away, a lower rung only loses.
  ProductPlan best = freely_at(highest);
  for (size_t rung = highest; rung > 1; --rung) {
    if (ladder_.log_q(highest) - ladder_.log_q(rung) > most_noise) break;
    ProductPlan plan = freely_at(rung - 1);
    if (lasting_budget(plan.result) > lasting_budget(best.result)) best = std::move(plan);
  }
  best.result.adrift = true;

  if (level < levels().size()) {
    ProductPlan scheduled = bgv_tensor(
        pairs, [&](const State& x) { return move(x, levels()[level], level_factors_[level]); });
    scheduled.result.adrift = bounds_.correction() == 0;
    const double gain = lasting_budget(best.result) - lasting_budget(scheduled.result);
    if (gain < bounds_.correction() && budget(scheduled.result) > 0) best = std::move(scheduled);
  }
  best.result.level = std::min(level, levels().size());
  return best;
}

ProductPlan NoiseModel::tensor_in_place(Pairs pairs) const {
  require(parameters_.options.dynamic && !pairs.empty(), "this product needs dynamic switching");
  size_t rung = ladder_.top();
  for (const auto& [a, b] : pairs) rung = std::min({rung, a.rung, b.rung});
  ProductPlan plan =
      bgv_tensor(pairs, [&](const State& x) { return move(x, rung, factor_at(x, rung)); });
  plan.result.level = levels().size();
  plan.result.adrift = true;
  return plan;
}

State NoiseModel::shed(const State& x) const {
  require(parameters_.options.dynamic, "this drop needs dynamic switching");
  const auto gain = [&](const State& y) { return ladder_.log_q(y.rung) - (2 * y.bound); };
  State best = x;
  for (size_t rung = x.rung - 1; rung > 0; --rung) {
    if (const State y = move(x, rung, factor_at(x, rung)); gain(y) > gain(best)) best = y;
    if (ladder_.log_q(x.rung) - ladder_.log_q(rung) > x.bound) break;
  }
  best.level = levels().size();
  best.adrift = true;
  return best;
}

}  // namespace cyclotome
