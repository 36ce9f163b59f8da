#include "exact/noise/noise_model.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ring/ratio.hpp"

namespace cyclotome::exact {

NoiseModel::NoiseModel(Parameters parameters)
    : parameters_(std::move(parameters)),
      bounds_(parameters_.ring, parameters_.options),
      ladder_(parameters_.chain),
      switches_(ladder_.top() + 1) {
  // Each rung takes the keys that are cheapest there.
  std::vector<u64> min_cost(ladder_.top() + 1, ~u64{0});
  for (size_t set = 0; set < parameters_.keys.size(); ++set) {
    const SwitchCosts costs(parameters_, parameters_.keys[set]);
    const GadgetDigits digits(parameters_.chain.q, parameters_.keys[set]);
    for (size_t rung = 1; rung <= ladder_.top(); ++rung) {
      const u64 cost = costs.cost(ladder_.primes(rung));
      if (cost >= min_cost[rung]) continue;
      min_cost[rung] = cost;
      switches_[rung] = plan_key_switch(set, digits.log_digits(ladder_.primes(rung)));
    }
  }
  // A level's factor is the one that a product from the level above arrives with (KPZ, section 4).
  State x = fresh();
  for (const size_t rung : levels()) {
    const u64 factor = level_factors_.emplace_back(factor_at(x, rung));
    x.factor = Modulus(x.t).multiply(factor, factor);
    x.rung = rung;
  }
}

// A short digit needs no large P. So dynamic switching leaves out the last special primes, while
// the keys' errors stay negligible beside the rounding.
NoiseModel::KeySwitch NoiseModel::plan_key_switch(size_t set,
                                                  std::span<const double> log_digits) const {
  constexpr double kNegligibleBits = 16;
  const KeyPlan& plan = parameters_.keys[set];
  const double errors = norm().digit_errors(log_digits);
  const auto log_p = [&](size_t count) {
    return log2_product(std::span(plan.special).first(count));
  };
  size_t count = plan.special.size();
  if (parameters_.options.bgv.dynamic && plan.shape.key_digits == 0) {
    while (count > 1 && errors - log_p(count - 1) <= bounds_.rounding() - kNegligibleBits) --count;
  }
  return {set, count, errors - log_p(count), norm().key_switch(log_digits, log_p(count))};
}

double NoiseModel::budget_after_rotation(const State& x) const {
  const double switches = log2_of(1 + parameters_.ring.longest_route);
  return limit(x) - log_sum(x.bound, switches + key_switch(x).total);
}

State NoiseModel::checked(const State& x, const Operation& operation) const {
  if (budget(x) > 0 || !parameters_.options.noise.guard) return x;
  const auto& [depth, additions, spare_bits, _] = parameters_.options.circuit;
  const std::string advice =
      depth ? text("The parameters have depth=", parameters_.depth, ", additions=", additions,
                   " and spare_bits=", spare_bits, ". Raise ", operation.advice, ".")
            : "It needs a larger modulus: raise q_bits or, for an aes.Circuit, give a larger depth "
              "or bootstrap=True.";
  throw NoiseBudgetError(text("This ", operation.name, " might not decrypt correctly: its noise ",
                              "could reach ", x.bound, " bits, and the limit is ", limit(x), ". ",
                              advice));
}

State NoiseModel::fresh() const {
  const u64 t = parameters_.t();
  const double headroom = ladder_.log_q(ladder_.top()) - ladder_.log_q(levels().front());
  return {.t = t,
          .factor = is_bgv() ? 1 : (Ratio(parameters_.chain.q, {}) * -1).modulo(Modulus(t)),
          .rung = ladder_.top(),
          .parts = 2,
          .bound = 0,
          .multiplied = parameters_.chain.drops_first,
          .level = 0,
          .off_schedule = parameters_.options.bgv.dynamic && headroom >= bounds_.correction()};
}

// With BFV's factor, [f * m]_t / t is round(Q * m / t) modulo Q (KPZ, Remark 3.1), and
// (f - t) * m / t is floor(Q / t) * m.
NoiseModel::Embedding NoiseModel::embedding(const State& x) const {
  if (parameters_.options.bfv.encoding == Encoding::kRounded) return {x.factor, 1};
  return {1, -static_cast<i64>(x.t - x.factor)};
}

double NoiseModel::log_weight(const State& x) const {
  return std::log2(std::abs(static_cast<double>(embedding(x).weight)));
}

State NoiseModel::fresh_public() const {
  const std::vector<u64>& p = parameters_.p();
  State x = fresh();
  x.bound = bounds_.fresh_public(log_weight(x), p.empty() ? 0 : log2_of(p[0]));
  return x;
}

State NoiseModel::fresh_secret() const {
  State x = fresh();
  x.bound = bounds_.fresh_secret(log_weight(x));
  return x;
}

State NoiseModel::fresh_either() const {
  return std::ranges::max({fresh_public(), fresh_secret()}, {}, &State::bound);
}

u64 NoiseModel::factor_at(const State& x, size_t rung) const {
  if (rung == x.rung) return x.factor;
  const PrimeSet& to = ladder_.primes(rung);
  const Ratio ratio(values(to & ~primes(x)), values(primes(x) & ~to));
  return (ratio * static_cast<i64>(x.factor)).modulo(Modulus(x.t));
}

i64 NoiseModel::correction(const State& from, const State& to) const {
  const Modulus t(from.t);
  return t.centre(t.divide(to.factor, factor_at(from, to.rung)));
}

State NoiseModel::switch_to(const State& x, size_t rung, u64 factor) const {
  State to = x;
  to.rung = rung;
  to.factor = factor;
  to.bound = scaled(x.bound, std::abs(static_cast<double>(correction(x, to))));
  if (rung != x.rung) {
    to.bound =
        log_sum(to.bound + ladder_.log_q(rung) - ladder_.log_q(x.rung), bounds_.rounding(x.parts));
    to.multiplied = false;
  }
  return to;
}

State NoiseModel::leave_levels(const State& x, size_t rung) const {
  State to = switch_to(x, rung);
  to.level = levels().size();
  to.off_schedule = false;
  return to;
}

State NoiseModel::compact(const State& x) const {
  for (size_t rung = 1; rung < x.rung; ++rung) {
    if (const State lowest = leave_levels(x, rung); budget(lowest) > 0) return lowest;
  }
  return x;
}

Step NoiseModel::add_at(const State& a, const State& b, const State& target) const {
  Step step{switch_to(a, target.rung, target.factor), switch_to(b, target.rung, target.factor),
            target};
  step.result.parts = std::max(a.parts, b.parts);
  step.result.has_floods = a.has_floods || b.has_floods;
  step.result.bound = log_sum(step.left.bound, step.right.bound);
  return step;
}

State NoiseModel::sum(std::span<const State> terms) {
  require(!terms.empty(), "a sum needs terms");
  State total = terms.front();
  for (const State& term : terms.subspan(1)) {
    require(term.stage() == total.stage(), "the terms of a sum are at one stage");
    total.bound = log_sum(total.bound, term.bound);
  }
  return total;
}

State NoiseModel::add_plain(State x) const {
  x.bound = log_sum(x.bound, norm().message() + log_weight(x));
  return x;
}

State NoiseModel::add_scalar(State x) const {
  x.bound = log_sum(x.bound, norm().one() + log_weight(x) - 1);
  return x;
}

double NoiseModel::scaled(double bound, double norm) {
  return norm > 0 ? std::clamp(bound + std::log2(norm), 0.0, kMaxBound) : 0;
}

State NoiseModel::multiply_scalar(State x, i64 scalar) {
  x.bound = scaled(x.bound, std::abs(static_cast<double>(scalar)));
  return x;
}

State NoiseModel::divide(State x, u64 divisor) {
  require(divisor > 0 && divisor < x.t && x.t % divisor == 0, "the divisor is one of t");
  x.t /= divisor;
  x.factor %= x.t;
  return x;
}

// In BGV the plaintext is scaled by its level's factor, as a ciphertext would be. Plaintext and
// ciphertext products then have equal factors, and add with no correction.
u64 NoiseModel::plain_scale(const State& x) const {
  return is_bgv() && !x.multiplied && !x.off_schedule ? x.factor : 1;
}

State NoiseModel::multiply_plain(State x, double norm) const {
  x.factor = Modulus(x.t).multiply(x.factor, plain_scale(x));
  x.bound = scaled(x.bound, norm);
  x.multiplied = is_bgv();
  return x;
}

double NoiseModel::worst_norm(u64 t) const {
  return parameters_.ring.largest_norm * static_cast<double>(t) / 2;
}

// The sum takes the factor of the noisiest product, and the others are corrected to it.
TensorPlan NoiseModel::sum_products(std::vector<Step> steps) const {
  const auto noisiest =
      std::ranges::max_element(steps, {}, [](const Step& step) { return step.result.bound; });
  State sum = noisiest->result;
  for (const Step& step : steps) {
    if (&step == &*noisiest) continue;
    sum.bound = log_sum(sum.bound, switch_to(step.result, sum.rung, sum.factor).bound);
  }
  return {std::move(steps), sum};
}

TensorPlan NoiseModel::bgv_tensor(StatePairs pairs,
                                  const std::function<State(const State&)>& prepare) const {
  std::vector<Step> steps;
  for (const auto& [a, b] : pairs) {
    auto& [left, right, result] = steps.emplace_back(Step{prepare(a), prepare(b), {}});
    result = left;
    result.factor = Modulus(a.t).multiply(left.factor, right.factor);
    result.parts = 3;
    result.bound = std::min(bounds_.bgv_tensor(left.bound, right.bound, a.t), kMaxBound);
    result.multiplied = true;
  }
  return sum_products(std::move(steps));
}

TensorPlan NoiseModel::bfv_tensor(StatePairs pairs, size_t rung) const {
  const auto prepare = [&](State x) {
    if (x.rung == rung) return x;
    x.level = levels().size();  // as it is below BFV's only level
    return switch_to(x, rung);
  };
  std::vector<Step> steps;
  for (const auto& [a, b] : pairs) {
    auto& [left, right, result] = steps.emplace_back(
        Step{parameters_.options.bfv.switches_operand() ? a : prepare(a), prepare(b), {}});
    const double left_bound = left.bound + ladder_.log_q(rung) - ladder_.log_q(left.rung);
    const Ratio factor = Ratio({a.factor, right.factor}, moduli(a)) * -1;
    result = right;
    result.factor = factor.modulo(Modulus(a.t));
    result.parts = 3;
    result.bound = bounds_.bfv_tensor(left_bound, right.bound, a.t, primes(right).count());
  }
  return sum_products(std::move(steps));
}

State NoiseModel::switch_key(State x) const {
  x.parts = 2;
  x.bound = log_sum(x.bound, switches_[x.rung].total);
  return x;
}

// Noise wider than the modulus would hide nothing more.
size_t NoiseModel::flood_width(const State& x, size_t flood_bits) const {
  if (flood_bits == 0) return 0;
  const double width = x.bound + static_cast<double>(flood_bits) + 1;
  return static_cast<size_t>(std::ceil(std::min(width, ladder_.log_q(x.rung))));
}

// The encryption of zero has no message, and is rounded if x has fewer primes than the public key.
State NoiseModel::rerandomize(State x, size_t flood_width) const {
  const double scaling = log2_product(parameters_.public_primes()) - ladder_.log_q(x.rung);
  x.bound = log_sum(x.bound, log_sum(norm().public_errors() - scaling, bounds_.rounding()));
  if (flood_width > 0) {
    // Rounded up, since its exact value would reveal the old bound.
    x.bound = std::ceil(log_sum(x.bound, norm().message() + static_cast<double>(flood_width)));
  }
  return x;
}

State NoiseModel::raise_bound(State x, double bound) {
  require(bound <= kMaxBound, "a noise bound is finite");
  x.bound = std::max(x.bound, bound);
  return x;
}

State NoiseModel::hide_operands(const State& x) const {
  State hidden = rerandomize(x, 0);
  const double whole_bits = std::ceil(hidden.bound);
  const double largest_allowed = std::nextafter(limit(hidden), 0.0);
  hidden.bound = budget(hidden) > 0 ? std::min(whole_bits, largest_allowed) : whole_bits;
  return hidden;
}

std::pair<i64, State> NoiseModel::switch_parameters(const State& x,
                                                    const std::vector<u64>& primes) const {
  State result = fresh_either();
  require(x.t == result.t && x.parts == 2, "a ciphertext enters with two parts, and the same t");
  const Modulus t(x.t);
  const std::vector<u64>& q = parameters_.chain.q;
  const u64 factor = (Ratio(q, primes) * static_cast<i64>(x.factor)).modulo(t);
  const i64 multiplier = t.centre(t.divide(result.factor, factor));
  const double carried =
      multiply_scalar(x, multiplier).bound + log2_product(q) - log2_product(primes);
  result.bound = std::max(result.bound, log_sum(carried, bounds_.rounding()));
  return {multiplier, result};
}

}  // namespace cyclotome::exact
