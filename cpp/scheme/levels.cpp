// The noise model's choice of when primes go: BGV's static levels, and leveled BFV.
#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {

bool NoiseModel::is_leveled() const {
  return !is_bgv() && parameters_.options.multiplication == Multiplication::kLeveled;
}

// Key switches add the same noise at any modulus, so those that may follow count against a drop.
double NoiseModel::lasting_budget(const State& x) const {
  const double switches = std::log2(static_cast<double>(1 + bounds_.rotation_switches()));
  return limit(x) - log_sum(x.bound, switches + switches_[x.rung].total);
}

// The next level down, or one prime fewer below the last level. That is 0 on the last prime.
size_t NoiseModel::level_below(size_t rung) const {
  const auto below = std::ranges::find_if(levels(), [&](size_t level) { return level < rung; });
  return below == levels().end() ? ladder_.shorter(rung) : *below;
}

// Where x enters a product.
size_t NoiseModel::settled_rung(const State& x) const {
  return x.multiplied && x.rung > levels().back() ? level_below(x.rung) : x.rung;
}

// Drops to a rung, and to its level's factor if it is a level.
State NoiseModel::lower(const State& x, size_t rung) const {
  if (rung == x.rung) return x;
  const auto level = static_cast<size_t>(std::ranges::find(levels(), rung) - levels().begin());
  State to = move(x, rung, level == levels().size() ? factor_at(x, rung) : level_factors_[level]);
  to.level = level;
  to.adrift = x.adrift && bounds_.correction() == 0;
  return to;
}

State NoiseModel::mod_switch(const State& x) const {
  if (ladder_.shorter(x.rung) == 0) {
    throw NoiseBudgetError("This ciphertext is on its last prime, so there is none to drop.");
  }
  const bool above_home = x.adrift && x.level + 1 < levels().size() && x.rung > levels()[x.level];
  return lower(x, level_below(above_home ? levels()[x.level] : x.rung));
}

// It keeps its natural factor and leaves the levels, as nothing is meant to follow.
State NoiseModel::compact(const State& x) const {
  for (size_t rung = 1; rung < x.rung; ++rung) {
    State lowest = move(x, rung, factor_at(x, rung));
    lowest.level = levels().size();
    lowest.adrift = false;
    if (budget(lowest) > 0) return lowest;
  }
  return x;
}

// A product with a plaintext is linear, so dynamic switching gains nothing by a drop before it.
State NoiseModel::settle(State x) const {
  if (!x.adrift) return lower(x, settled_rung(x));
  x.level = std::min(x.level + (x.multiplied ? 1 : 0), levels().size());
  x.multiplied = false;
  return x;
}

State NoiseModel::cushioned(State x) const {
  x.bound = std::max(x.bound - norm().cushion(), 0.0);
  return x;
}

// The lowest rung at which a result has next to as much budget as at this one.
size_t NoiseModel::descend(size_t rung, double tolerance,
                           const std::function<State(size_t)>& at) const {
  const double least_budget = lasting_budget(at(rung)) - tolerance;
  while (rung > 1 && lasting_budget(at(rung - 1)) >= least_budget) --rung;
  return rung;
}

// Leveled key switching (KPZ, Remark 3.3).
State NoiseModel::trim(const State& x) const {
  if (!is_leveled()) return x;
  const auto at = [&, cautious = cushioned(x)](size_t rung) { return lower(cautious, rung); };
  return lower(x, descend(x.rung, kTrimTolerance, at));
}

ProductPlan NoiseModel::tensor(Pairs pairs) const {
  require(!pairs.empty(), "a product needs operands");
  if (parameters_.options.dynamic) return dynamic_tensor(pairs);
  size_t rung = ladder_.top();
  for (const auto& [a, b] : pairs) rung = std::min({rung, settled_rung(a), settled_rung(b)});
  if (is_leveled()) {
    std::vector<std::pair<State, State>> cautious;
    for (const auto& [a, b] : pairs) cautious.emplace_back(cushioned(a), cushioned(b));
    rung =
        descend(rung, kDropTolerance, [&](size_t to) { return bfv_tensor(cautious, to).result; });
  }
  if (!is_bgv()) return bfv_tensor(pairs, rung);

  // Noise beyond what the levels were sized for may be worth further drops. Below the last level
  // there is no common factor, so that is only for a product that would fail where it is.
  const auto lowering = [&](const State& x) { return lower(x, rung); };
  ProductPlan plan = bgv_tensor(pairs, lowering);
  while (level_below(rung) > 0 && (rung > levels().back() || budget(plan.result) <= 0)) {
    rung = level_below(rung);
    ProductPlan lowered = bgv_tensor(pairs, lowering);
    if (budget(lowered.result) <= budget(plan.result)) break;
    plan = std::move(lowered);
  }
  return plan;
}

}  // namespace cyclotome
