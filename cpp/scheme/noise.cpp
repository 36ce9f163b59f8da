#include "scheme/noise.hpp"

#include <algorithm>
#include <cmath>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/ratio.hpp"
#include "rlwe/key_switching.hpp"

namespace cyclotome {
namespace {

// Far above any modulus. It keeps bounds finite when the guard is off.
constexpr double kLargestBound = 1e6;

PrimeSet prefix(size_t count) { return ~(~PrimeSet() << count); }

// The bound after a product with something of this norm. No bound is below 0, a norm of 1.
double scaled(double bound, double norm) {
  return norm > 0 ? std::clamp(bound + std::log2(norm), 0.0, kLargestBound) : 0;
}

}  // namespace

NoiseModel::NoiseModel(Parameters parameters)
    : parameters_(std::move(parameters)),
      bounds_(parameters_.ring, parameters_.options),
      level_factors_{1} {
  const auto& [q, levels, drops_first] = parameters_.chain;
  for (const u64 prime : q) log_primes_.push_back(std::log2(static_cast<double>(prime)));
  size_t first = 0;
  for (const size_t size : rlwe::digit_sizes(q.size(), parameters_.digits)) {
    digits_.push_back(prefix(size) << first);
    first += size;
  }
  // A level's factor is the one that a product from the level above arrives with (KPZ, section 4).
  const Modulus t(parameters_.t());
  for (size_t i = 1; i < levels.size(); ++i) {
    const u64 above = level_factors_.back();
    const Ratio ratio({above, above}, values(prefix(levels[i - 1]) & ~prefix(levels[i])));
    level_factors_.push_back(ratio.modulo(t));
  }
}

std::vector<u64> NoiseModel::values(const PrimeSet& primes) const {
  std::vector<u64> values;
  for (size_t i = 0; i < log_primes_.size(); ++i) {
    if (primes[i]) values.push_back(parameters_.chain.q[i]);
  }
  return values;
}

double NoiseModel::log_q(const PrimeSet& primes) const {
  double sum = 0;
  for (size_t i = 0; i < log_primes_.size(); ++i) {
    if (primes[i]) sum += log_primes_[i];
  }
  return sum;
}

void NoiseModel::check(const State& x, const Operation& operation) const {
  if (budget(x) > 0 || !parameters_.options.guard) return;
  throw NoiseBudgetError(text(
      "This ", operation.name, " might not decrypt correctly: its noise could ", "reach ", x.bound,
      " bits, and the limit is ", limit(x), ". The parameters have depth=", parameters_.depth,
      ", additions=", parameters_.options.additions,
      " and spare_bits=", parameters_.options.spare_bits, ". Raise ", operation.options, "."));
}

State NoiseModel::fresh() const {
  const std::vector<u64>& q = parameters_.chain.q;
  const u64 t = parameters_.t();
  return {.t = t,
          .factor = is_bgv() ? 1 : (Ratio(q, {}) * -1).modulo(Modulus(t)),
          .primes = prefix(q.size()),
          .parts = 2,
          .bound = 0,
          .multiplied = parameters_.chain.drops_first};
}

// With BFV's factor, [f * m]_t / t is round(Q * m / t) modulo Q (KPZ, Remark 3.1), and
// (f - t) * m / t is floor(Q / t) * m.
Embedding NoiseModel::embedding(const State& x) const {
  if (parameters_.options.encoding == Encoding::kRounded) return {.scale = x.factor, .weight = 1};
  return {.scale = 1, .weight = -static_cast<i64>(x.t - x.factor)};
}

double NoiseModel::log_weight(const State& x) const {
  return std::log2(std::abs(static_cast<double>(embedding(x).weight)));
}

State NoiseModel::fresh_public() const {
  State x = fresh();
  x.bound = bounds_.fresh_public(log_weight(x), std::log2(static_cast<double>(parameters_.p[0])));
  return x;
}

State NoiseModel::fresh_secret() const {
  State x = fresh();
  x.bound = bounds_.fresh_secret(log_weight(x));
  return x;
}

// The factor that x would have at these primes, with no correction.
u64 NoiseModel::factor_at(const State& x, const PrimeSet& primes) const {
  const Ratio ratio(values(primes & ~x.primes), values(x.primes & ~primes));
  return (ratio * static_cast<i64>(x.factor)).modulo(Modulus(x.t));
}

i64 NoiseModel::correction(const State& from, const State& to) const {
  const Modulus t(from.t);
  return t.centre(t.divide(to.factor, factor_at(from, to.primes)));
}

State NoiseModel::move(const State& x, const PrimeSet& primes, u64 factor) const {
  State to = x;
  to.primes = primes;
  to.factor = factor;
  to.bound = scaled(x.bound, std::abs(static_cast<double>(correction(x, to))));
  if (primes != x.primes) {
    to.bound = log_sum(to.bound + log_q(primes) - log_q(x.primes), bounds_.rounding(x.parts));
    to.multiplied = false;
  }
  return to;
}

// One operand takes the other's primes and factor. That is the higher one, whose correction comes
// before its drop; at one level, the one not yet multiplied, which has room for it; or else the
// less noisy one.
Step NoiseModel::add(const State& a, const State& b) const {
  const auto eagerness = [](const State& x) {
    return std::tuple(x.primes.count(), !x.multiplied, -x.bound);
  };
  const State& kept = eagerness(a) > eagerness(b) ? b : a;
  Step step{move(a, kept.primes, kept.factor), move(b, kept.primes, kept.factor), kept};
  step.result.parts = std::max(a.parts, b.parts);
  step.result.bound = log_sum(step.left.bound, step.right.bound);
  return step;
}

State NoiseModel::add_plain(State x) const {
  x.bound = log_sum(x.bound, norm().message() + log_weight(x));
  return x;
}

State NoiseModel::add_scalar(State x) const {
  x.bound = log_sum(x.bound, log_weight(x) - 1);
  return x;
}

State NoiseModel::multiply_scalar(State x, i64 scalar) {
  x.bound = scaled(x.bound, std::abs(static_cast<double>(scalar)));
  return x;
}

// The primes of the next level down, or one prime fewer below the last level.
size_t NoiseModel::level_below(size_t count) const {
  const std::vector<size_t>& levels = parameters_.chain.levels;
  const auto below = std::ranges::find_if(levels, [&](size_t level) { return level < count; });
  return below == levels.end() ? count - 1 : *below;
}

// The primes with which x enters a product.
size_t NoiseModel::settled_count(const State& x) const {
  const size_t count = x.primes.count();
  return x.multiplied && count > parameters_.chain.levels.back() ? level_below(count) : count;
}

// Drops to the first `count` primes, and to their level's factor if they form one.
State NoiseModel::lower(const State& x, size_t count) const {
  if (count == x.primes.count()) return x;
  const std::vector<size_t>& levels = parameters_.chain.levels;
  const auto level = std::ranges::find(levels, count);
  return move(
      x, prefix(count),
      level == levels.end() ? factor_at(x, prefix(count)) : level_factors_[level - levels.begin()]);
}

State NoiseModel::mod_switch(const State& x) const {
  if (x.primes.count() == 1) {
    throw NoiseBudgetError("This ciphertext is on its last prime, so there is none to drop.");
  }
  return lower(x, level_below(x.primes.count()));
}

State NoiseModel::settle(const State& x) const { return lower(x, settled_count(x)); }

// In BGV the plaintext takes its level's factor as a ciphertext would, so that the two kinds of
// product can be added, and dropped, with no correction.
u64 NoiseModel::plain_scale(const State& settled) const {
  return is_bgv() && !settled.multiplied ? settled.factor : 1;
}

State NoiseModel::multiply_plain(State settled, double norm) const {
  settled.factor = Modulus(settled.t).multiply(settled.factor, plain_scale(settled));
  settled.bound = scaled(settled.bound, norm);
  settled.multiplied = is_bgv();
  return settled;
}

Step NoiseModel::bgv_tensor(const State& a, const State& b, size_t count) const {
  Step step{lower(a, count), lower(b, count), {}};
  step.result = {
      .t = a.t,
      .factor = Modulus(a.t).multiply(step.left.factor, step.right.factor),
      .primes = prefix(count),
      .parts = 3,
      .bound = std::min(bounds_.bgv_tensor(step.left.bound, step.right.bound, a.t), kLargestBound),
      .multiplied = true};
  return step;
}

Step NoiseModel::bfv_tensor(const State& a, const State& b, size_t count) const {
  Step step{parameters_.options.switches_operand() ? a : lower(a, count), lower(b, count), {}};
  step.result = step.right;
  const double left_bound = step.left.bound + log_q(prefix(count)) - log_q(step.left.primes);
  const Ratio factor = Ratio({a.factor, step.right.factor}, values(a.primes)) * -1;
  step.result.factor = factor.modulo(Modulus(a.t));
  step.result.parts = 3;
  step.result.bound = bounds_.bfv_tensor(left_bound, step.right.bound, a.t, count);
  return step;
}

// The noisiest product keeps its factor.
ProductPlan NoiseModel::tensor_at(Pairs pairs, size_t count) const {
  ProductPlan plan;
  for (const auto& [a, b] : pairs) {
    plan.steps.push_back(is_bgv() ? bgv_tensor(a, b, count) : bfv_tensor(a, b, count));
  }
  const auto noisiest =
      std::ranges::max_element(plan.steps, {}, [](const Step& step) { return step.result.bound; });
  plan.result = noisiest->result;
  for (const Step& step : plan.steps) {
    if (&step == &*noisiest) continue;
    const State term = move(step.result, plan.result.primes, plan.result.factor);
    plan.result.bound = log_sum(plan.result.bound, term.bound);
  }
  return plan;
}

// Key switches add the same noise at any modulus, so those that follow count against a drop.
size_t NoiseModel::leveled_count(Pairs pairs, size_t count) const {
  std::vector cushioned(pairs.begin(), pairs.end());
  for (auto& [a, b] : cushioned) {
    for (State* x : {&a, &b}) x->bound = std::max(x->bound - norm().cushion(), 0.0);
  }
  const double switches = std::log2(static_cast<double>(1 + bounds_.rotation_switches()));
  const auto budget_left = [&](size_t primes) {
    const State x = tensor_at(cushioned, primes).result;
    return limit(x) - log_sum(x.bound, switches + key_switch_bound(x.primes));
  };
  const double least_budget = budget_left(count) - kDropTolerance;
  while (count > 1 && budget_left(count - 1) >= least_budget) --count;
  return count;
}

ProductPlan NoiseModel::tensor(Pairs pairs) const {
  require(!pairs.empty(), "a product needs operands");
  size_t count = kMostPrimes;
  for (const auto& [a, b] : pairs) count = std::min({count, settled_count(a), settled_count(b)});
  if (!is_bgv()) {
    const bool leveled = parameters_.options.multiplication == Multiplication::kLeveled;
    return tensor_at(pairs, leveled ? leveled_count(pairs, count) : count);
  }
  // Noise beyond what the levels were sized for may be worth further drops. Below the last level
  // there is no common factor, so that is only for a product that would fail where it is.
  ProductPlan plan = tensor_at(pairs, count);
  while (count > 1 && (count > parameters_.chain.levels.back() || budget(plan.result) <= 0)) {
    count = level_below(count);
    ProductPlan lowered = tensor_at(pairs, count);
    if (budget(lowered.result) <= budget(plan.result)) break;
    plan = std::move(lowered);
  }
  return plan;
}

double NoiseModel::key_switch_bound(const PrimeSet& primes) const {
  std::vector<double> log_digits;
  for (const PrimeSet& digit : digits_) {
    if ((digit & primes).any()) log_digits.push_back(log_q(digit & primes));
  }
  return bounds_.key_switch(log_digits, log2_product(parameters_.p));
}

State NoiseModel::switch_key(State x) const {
  x.parts = 2;
  x.bound = log_sum(x.bound, key_switch_bound(x.primes));
  return x;
}

}  // namespace cyclotome
