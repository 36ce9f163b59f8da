#include "ckks/noise/sum_plan.hpp"

#include <algorithm>

namespace cyclotome::ckks {
namespace {

// The primes that a term keeps on its way between two stages, and the scale of its weight. It keeps
// those of the lowest level that makes the weight about as precise as the sum's own scale.
std::pair<PrimeSet, DoubleDouble> route(const NoiseModel& model, size_t from, size_t to) {
  const Level& own = model.level(from);
  if (to == from || (to == from + 1 && to % 2 == 0)) return {own.primes, 1};
  if (to == from + 1) return {own.primes, own.plain_scale};

  const Parameters& parameters = model.parameters();
  const Level& target = model.level(to);
  const DoubleDouble change = model.scale(to) / model.scale(from);
  for (size_t level = to / 2;; --level) {
    const PrimeSet kept = parameters.levels[level].primes & own.primes;
    const DoubleDouble scale = change * prime_ratio(parameters.chain.q, kept, target.primes);
    if (scale.high < target.scale.high / 4 && level > from / 2) continue;
    if (from % 2 == 0 && to == from + 2 && kept == own.primes) return {kept, own.plain_scale};
    // Given primes can make the scale a whole number, which its rounding errors must not hide.
    const bool is_double = std::abs(scale.low) <= 0x1p-96 * scale.high;
    return {kept, is_double ? scale.high : scale};
  }
}

}  // namespace

SumPlan plan_sum(const NoiseModel& model, std::span<const State> xs,
                 std::span<const Scalar> scalars, size_t stage) {
  SumPlan plan{{}, {stage, 2, true, 0, 0}};
  for (size_t i = 0; i < xs.size(); ++i) {
    const auto [primes, scale] = route(model, xs[i].stage, stage);
    auto group = std::ranges::find(plan.groups, primes, &SumPlan::Group::primes);
    if (group == plan.groups.end()) group = plan.groups.insert(group, {primes, {}});
    group->terms.push_back({i, scale});
    const PlainBounds weight = NoiseModel::factor(scalars[i], scale);
    plan.result = NoiseModel::add(plan.result, NoiseModel::multiply_plain(xs[i], weight, stage));
  }
  for (const SumPlan::Group& group : plan.groups) {
    if ((group.primes & ~model.level(stage).primes).any())
      plan.result.error += model.rounding(stage);
  }
  return plan;
}

}  // namespace cyclotome::ckks
