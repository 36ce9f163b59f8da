#include "scheme/noise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/ratio.hpp"
#include "scheme/cost.hpp"

namespace cyclotome {
namespace {

// Far above any modulus. It keeps bounds finite when the guard is off.
constexpr double kMaxBound = 1e6;

// The bound after a product with something of this norm. No bound is below 0, a norm of 1.
double scaled(double bound, double norm) {
  return norm > 0 ? std::clamp(bound + std::log2(norm), 0.0, kMaxBound) : 0;
}

}  // namespace

NoiseModel::NoiseModel(Parameters parameters)
    : parameters_(std::move(parameters)),
      bounds_(parameters_.ring, parameters_.options),
      ladder_(parameters_.chain.q, parameters_.chain.packed),
      switches_(ladder_.top() + 1) {
  // Each rung takes the keys that are cheapest there.
  std::vector<u64> least(ladder_.top() + 1, ~u64{0});
  for (size_t set = 0; set < parameters_.keys.size(); ++set) {
    const SwitchCosts costs(parameters_, parameters_.keys[set]);
    const Digits digits(parameters_.chain.q, parameters_.keys[set]);
    for (size_t rung = 1; rung <= ladder_.top(); ++rung) {
      const u64 cost = costs.cost(ladder_.primes(rung));
      if (cost >= least[rung]) continue;
      least[rung] = cost;
      const std::vector<double> logs = digits.log_digits(ladder_.primes(rung));
      switches_[rung] = {set, bounds_.key_errors(logs, digits.log_p()),
                         bounds_.key_switch(logs, digits.log_p())};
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

void NoiseModel::check(const State& x, const Operation& operation) const {
  if (budget(x) > 0 || !parameters_.options.guard) return;
  const Options& options = parameters_.options;
  const std::string advice =
      options.depth
          ? text("The parameters have depth=", parameters_.depth, ", additions=", options.additions,
                 " and spare_bits=", options.spare_bits, ". Raise ", operation.options, ".")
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
          .adrift = parameters_.options.dynamic && headroom >= bounds_.correction()};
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
  const std::vector<u64>& p = parameters_.p();
  State x = fresh();
  x.bound =
      bounds_.fresh_public(log_weight(x), p.empty() ? 0 : std::log2(static_cast<double>(p[0])));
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

// The factor that x would have at this rung, with no correction.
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

State NoiseModel::move(const State& x, size_t rung, u64 factor) const {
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

// In a sum, one operand takes the other's primes and factor. That is the higher one, whose
// correction comes before its drop; at one level, the one not yet multiplied, which has room for
// it; or else the less noisy one.
const State& NoiseModel::keeper(const State& a, const State& b) {
  const auto eagerness = [](const State& x) { return std::tuple(x.rung, !x.multiplied, -x.bound); };
  return eagerness(a) > eagerness(b) ? b : a;
}

Step NoiseModel::add_as(const State& a, const State& b, const State& kept) const {
  Step step{move(a, kept.rung, kept.factor), move(b, kept.rung, kept.factor), kept};
  step.result.parts = std::max(a.parts, b.parts);
  step.result.bound = log_sum(step.left.bound, step.right.bound);
  return step;
}

Step NoiseModel::add(const State& a, const State& b) const {
  return a.adrift || b.adrift ? dynamic_add(a, b) : add_as(a, b, keeper(a, b));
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

State NoiseModel::multiply_scalar(State x, i64 scalar) {
  x.bound = scaled(x.bound, std::abs(static_cast<double>(scalar)));
  return x;
}

// In BGV the plaintext takes its level's factor as a ciphertext would, so that the two kinds of
// product can be added, and dropped, with no correction.
u64 NoiseModel::plain_scale(const State& settled) const {
  return is_bgv() && !settled.multiplied && !settled.adrift ? settled.factor : 1;
}

State NoiseModel::multiply_plain(State settled, double norm) const {
  settled.factor = Modulus(settled.t).multiply(settled.factor, plain_scale(settled));
  settled.bound = scaled(settled.bound, norm);
  settled.multiplied = is_bgv();
  return settled;
}

double NoiseModel::worst_norm(u64 t) const {
  return parameters_.ring.largest_norm * static_cast<double>(t) / 2;
}

// The noisiest product keeps its factor.
ProductPlan NoiseModel::sum_products(std::vector<Step> steps) const {
  const auto noisiest =
      std::ranges::max_element(steps, {}, [](const Step& step) { return step.result.bound; });
  State sum = noisiest->result;
  for (const Step& step : steps) {
    if (&step == &*noisiest) continue;
    sum.bound = log_sum(sum.bound, move(step.result, sum.rung, sum.factor).bound);
  }
  return {std::move(steps), sum};
}

ProductPlan NoiseModel::bgv_tensor(Pairs pairs, const Lowering& lowering) const {
  std::vector<Step> steps;
  for (const auto& [a, b] : pairs) {
    auto& [left, right, result] = steps.emplace_back(Step{lowering(a), lowering(b), {}});
    result = left;
    result.factor = Modulus(a.t).multiply(left.factor, right.factor);
    result.parts = 3;
    result.bound = std::min(bounds_.bgv_tensor(left.bound, right.bound, a.t), kMaxBound);
    result.multiplied = true;
  }
  return sum_products(std::move(steps));
}

ProductPlan NoiseModel::bfv_tensor(Pairs pairs, size_t rung) const {
  std::vector<Step> steps;
  for (const auto& [a, b] : pairs) {
    auto& [left, right, result] = steps.emplace_back(
        Step{parameters_.options.switches_operand() ? a : lower(a, rung), lower(b, rung), {}});
    const double left_bound = left.bound + ladder_.log_q(rung) - ladder_.log_q(left.rung);
    const Ratio factor = Ratio({a.factor, right.factor}, values(primes(a))) * -1;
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

SwitchPlan NoiseModel::relinearize(const State& x) const {
  const State operand = trim(x);
  return {operand, trim(switch_key(operand))};
}

SwitchPlan NoiseModel::automorphism(const State& x) const {
  const State operand = trim(x);
  return {operand, switch_key(operand)};
}

// The keys' errors are multiplied by the plaintexts, but the rounding is not.
SwitchPlan NoiseModel::linear_map(const State& x, std::span<const MapWeight> terms) const {
  const State operand = trim(x);
  const State settled = settle(operand);
  const SwitchNoise& added = switches_[operand.rung];
  double all = 0;
  double switched = 0;
  for (const MapWeight& term : terms) {
    all += term.norm;
    if (term.switches) switched += term.norm;
  }
  State sum = operand;
  sum.factor = Modulus(x.t).multiply(operand.factor, plain_scale(settled));
  sum.bound = log_sum(scaled(operand.bound, all), scaled(added.errors, switched));

  State result = multiply_plain(settled, 1);
  result.bound = move(sum, result.rung, result.factor).bound;
  if (result.rung == operand.rung && !parameters_.keys[added.key_set].special.empty()) {
    result.bound = log_sum(result.bound, bounds_.rounding());
  }
  return {sum, trim(result)};
}

// More bits than the modulus has would change nothing.
size_t NoiseModel::flood_width(const State& x, size_t flood_bits) const {
  if (flood_bits == 0) return 0;
  const double width = x.bound + static_cast<double>(flood_bits) + 1;
  return static_cast<size_t>(std::ceil(std::min(width, ladder_.log_q(x.rung))));
}

// The encryption of zero has no message, and is rounded if x has fewer primes than the public key.
State NoiseModel::rerandomize(State x, size_t flood_width) const {
  const double scaling = log2_product(public_primes(parameters_)) - ladder_.log_q(x.rung);
  x.bound = log_sum(x.bound, log_sum(norm().public_errors() - scaling, bounds_.rounding()));
  if (flood_width > 0) {
    // In whole bits, or its last digits would give the old bound away.
    x.bound = std::ceil(log_sum(x.bound, norm().message() + static_cast<double>(flood_width)));
  }
  return x;
}

State NoiseModel::hide_operands(const State& x) const {
  State hidden = rerandomize(x, 0);
  const double whole_bits = std::ceil(hidden.bound);
  const double largest_allowed = std::nextafter(limit(hidden), 0.0);
  hidden.bound = budget(hidden) > 0 ? std::min(whole_bits, largest_allowed) : whole_bits;
  return hidden;
}

State NoiseModel::admit(State x, const PrimeSet& primes) const {
  const auto check = [](bool holds, const char* fault) {
    if (!holds) throw FormatError(fault);
  };
  x.rung = ladder_.find(primes);
  check(x.rung > 0, "no ciphertext of these parameters has its primes");
  check(x.t == parameters_.t(), "its t is not that of the parameters");
  check(x.parts == 2 || x.parts == 3, "a ciphertext has two or three parts");
  check(is_bgv() ? x.factor < x.t && std::gcd(x.factor, x.t) == 1
                 : x.factor == factor_at(fresh(), x.rung),
        "its factor is impossible");
  check(x.bound >= 0 && (parameters_.options.guard ? budget(x) > 0 : x.bound <= 2 * kMaxBound),
        "its noise bound is impossible");
  check(x.level <= levels().size() && (is_bgv() || !x.multiplied) &&
            (parameters_.options.dynamic || !x.adrift),
        "its level is impossible");
  return x;
}

}  // namespace cyclotome
