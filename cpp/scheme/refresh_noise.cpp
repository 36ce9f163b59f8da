// The noise model's part in a bootstrap, where t changes and ciphertexts change their parameters.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/ratio.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {

// The result's factor is free to choose, and so one term's scalar costs no noise. Each is tried.
BlendPlan NoiseModel::blend(std::span<const State> xs, std::span<const i64> scalars,
                            bool sheds) const {
  require(parameters_.options.dynamic && !xs.empty() && xs.size() == scalars.size(),
          "a blend takes pairs, under dynamic switching");
  State sum = std::ranges::min(xs, {}, &State::rung);
  sum.t = std::ranges::max(xs, {}, &State::t).t;
  sum.level = levels().size();
  sum.adrift = true;
  std::vector<u64> ratios;  // of each term's weight to the result's factor
  std::vector<u64> factors;
  for (size_t i = 0; i < xs.size(); ++i) {
    require(sum.t % xs[i].t == 0 && xs[i].parts == 2, "a blend's terms go together");
    const Modulus t(xs[i].t);
    ratios.push_back(t.divide(t.reduce_signed(scalars[i]), factor_at(xs[i], sum.rung)));
    if (std::gcd(ratios[i], sum.t) == 1) factors.push_back(t.inverse(ratios[i]));
  }
  if (factors.empty()) factors.push_back(1);

  std::vector<BlendPlan> plans;
  for (const u64 factor : factors) {
    BlendPlan& plan = plans.emplace_back(BlendPlan{{}, sum, {}});
    plan.sum.factor = factor;
    for (size_t i = 0; i < xs.size(); ++i) {
      const Modulus t(xs[i].t);
      plan.weights.push_back(t.centre(t.multiply(t.reduce(factor), ratios[i])));
      double bound = multiply_scalar(xs[i], plan.weights[i]).bound;
      if (xs[i].rung != sum.rung) {
        bound += ladder_.log_q(sum.rung) - ladder_.log_q(xs[i].rung);
        bound = log_sum(bound, bounds_.rounding());
      }
      plan.sum.bound = i == 0 ? bound : log_sum(plan.sum.bound, bound);
    }
  }
  BlendPlan best = std::ranges::min(plans, {}, [](const BlendPlan& x) { return x.sum.bound; });
  best.result = sheds ? shed(best.sum) : best.sum;
  return best;
}

State NoiseModel::divide(State x, u64 divisor) {
  require(divisor > 0 && divisor < x.t && x.t % divisor == 0, "the divisor is one of t");
  x.t /= divisor;
  x.factor %= x.t;
  return x;
}

// The sparse secret's rounding is below the dense one's, and so below the fresh noise.
State NoiseModel::raised() const { return switch_key(fresh_either()); }

// The old noise then takes the place of a fresh ciphertext's message.
double NoiseModel::entry_budget() const {
  return limit(fresh()) - norm().message() + bounds_.correction();
}

Entry NoiseModel::enter(const State& x, const std::vector<u64>& primes) const {
  State result = fresh_either();
  require(x.t == result.t && x.parts == 2, "a ciphertext enters with two parts, and the same t");
  const Modulus t(x.t);
  const std::vector<u64>& q = parameters_.chain.q;
  const u64 factor = (Ratio(q, primes) * static_cast<i64>(x.factor)).modulo(t);
  const i64 correction = t.centre(t.divide(result.factor, factor));
  const double carried =
      multiply_scalar(x, correction).bound + log2_product(q) - log2_product(primes);
  result.bound = std::max(result.bound, log_sum(carried, bounds_.rounding()));
  return {correction, result};
}

}  // namespace cyclotome
