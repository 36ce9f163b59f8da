#include "exact/evaluator.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "exact/bfv_product.hpp"
#include "exact/noise/matrix_plan.hpp"
#include "rlwe/matrix_product.hpp"
#include "rlwe/operations.hpp"
#include "scheme/keyed_maps.hpp"

namespace cyclotome::exact {

const State& Evaluator::state_of(const Ciphertext* x) const {
  require(x != nullptr, "an operand is a ciphertext");
  check_key_id(*x, *tables_.key_id());
  return x->state;
}

const rlwe::KeySet& Evaluator::keys_for(const State& x) const {
  return context_.keys.key_set(model_.key_switch(x).key_set);
}

rlwe::Gadget Evaluator::gadget_for(const State& x) const {
  return keys_for(x).gadget->with_special(model_.key_switch(x).special);
}

LazyParts Evaluator::switch_to(LazyParts parts, const State& from, const State& to) const {
  if (from.rung == to.rung && from.factor == to.factor) return parts;
  return rescale(std::move(parts), tables_.base(from), tables_.base(to),
                 model_.correction(from, to));
}

std::vector<Poly> Evaluator::parts_at(const Ciphertext& x, const State& to) const {
  if (x.state.rung == to.rung) return x.parts;
  const Base base = tables_.base(to);
  return compute(rescale(lazy(x.parts), x.base(), base), base);
}

Ciphertext Evaluator::add(const Ciphertext& a, const Ciphertext& b, bool subtract) const {
  const Step step = policy_.add(state_of(a), state_of(b));
  const State state = model_.checked(step.result, subtract ? kDifference : kSum);
  return tables_.finish(
      cyclotome::add(switch_to(a, step.left), scale(switch_to(b, step.right), subtract ? -1 : 1)),
      state);
}

// weight * addend is [scale * m]_t, for the scale of the state's embedding.
Ciphertext Evaluator::add_encoded(const Ciphertext& x, const Poly& addend, const Ratio& weight,
                                  const State& state) const {
  const Ratio total = Ratio({}, {state.t}) * weight * model_.embedding(state).weight;
  return tables_.finish(cyclotome::add(lazy(x.parts), scale(lazy({addend}), total)), state);
}

Ciphertext Evaluator::add_plain(const Ciphertext& x, const Plaintext& plaintext,
                                bool subtract) const {
  tables_.check_fits(plaintext, x.state.t);
  const State state = model_.checked(model_.add_plain(state_of(x)), subtract ? kDifference : kSum);
  const Poly addend = plaintext.poly(model_.embedding(state).scale, x.base());
  return add_encoded(x, addend, subtract ? -1 : 1, state);
}

Ciphertext Evaluator::add_scalar(const Ciphertext& x, i64 scalar) const {
  const State state = model_.checked(model_.add_scalar(state_of(x)), kSum);
  const Modulus t(state.t);
  const i64 constant = t.centre(t.multiply(t.reduce_signed(scalar), model_.embedding(state).scale));
  return add_encoded(x, tables_.one(), constant, state);
}

Ciphertext Evaluator::multiply_plain(const Ciphertext& x, const Plaintext& plaintext) const {
  tables_.check_fits(plaintext, x.state.t);
  const State dropped = policy_.drop_before_product(state_of(x));
  // Levels are sized for the rounding of two parts, and not of three.
  if (x.state.parts == 3 && dropped.rung != x.state.rung)
    return multiply_plain(relinearize(x), plaintext);
  const u64 plain_scale = model_.plain_scale(dropped);
  const double norm = plaintext.norm(plain_scale, model_);
  const State state = model_.checked(model_.multiply_plain(dropped, norm), kPlainProduct);
  RowAt multiplier = plaintext.multiplier(plain_scale, tables_.base(state));
  return tables_.finish(rlwe::multiply(switch_to(x, dropped), std::move(multiplier)), state);
}

Ciphertext Evaluator::multiply_scalar(const Ciphertext& x, i64 scalar) const {
  const i64 factor = Modulus(state_of(x).t).centre_signed(scalar);
  const State state = model_.checked(NoiseModel::multiply_scalar(x.state, factor), kScalarProduct);
  return tables_.finish(scale(lazy(x.parts), factor), state);
}

Ciphertext Evaluator::weighted_sum(Operands xs, std::span<const i64> scalars) const {
  require(xs.size() == scalars.size(), "a weighted sum takes pairs");
  std::vector<State> states;
  rlwe::Terms terms;
  std::vector<i64> weights;
  for (size_t i = 0; i < xs.size(); ++i) {
    weights.push_back(Modulus(state_of(xs[i]).t).centre_signed(scalars[i]));
    states.push_back(NoiseModel::multiply_scalar(xs[i]->state, weights[i]));
    terms.emplace_back(xs[i]->parts);
  }
  const State sum = model_.checked(NoiseModel::sum(states), xs.size() == 1 ? kScalarProduct : kSum);
  return tables_.finish(
      rlwe::weighted_sum(std::move(terms), rlwe::fixed_weights(std::move(weights))), sum);
}

std::vector<Ciphertext> Evaluator::weighted_sums(Operands xs, std::span<const i64> matrix,
                                                 const Tick& tick) const {
  std::vector<State> states;
  rlwe::Terms terms;
  for (const Ciphertext* x : xs) {
    states.push_back(state_of(x));
    terms.emplace_back(x->parts);
  }
  MatrixPlan plan = plan_weighted_sums(states, matrix);
  for (const State& sum : plan.sums) model_.checked(sum, kSum);

  std::vector<Ciphertext> sums;
  const rlwe::Weights weights = rlwe::fixed_weights(std::move(plan.weights));
  for (auto& parts : rlwe::weighted_sums(terms, plan.sums.size(), weights, tick)) {
    sums.push_back({std::move(parts), plan.sums[sums.size()], tables_.key_id()});
  }
  return sums;
}

Ciphertext Evaluator::plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts) const {
  require(xs.size() == plaintexts.size(), "a weighted sum takes pairs");
  std::vector<State> states;
  for (size_t i = 0; i < xs.size(); ++i) {
    require(plaintexts[i] != nullptr, "a weighted sum takes plaintexts");
    const State& x = state_of(xs[i]);
    tables_.check_fits(*plaintexts[i], x.t);
    states.push_back(model_.multiply_plain(x, plaintexts[i]->norm(model_.plain_scale(x), model_)));
  }
  const State sum = model_.checked(NoiseModel::sum(states), kPlainProduct);

  rlwe::Terms terms;
  std::vector<RowAt> multipliers;
  for (size_t i = 0; i < xs.size(); ++i) {
    terms.emplace_back(xs[i]->parts);
    multipliers.push_back(
        plaintexts[i]->multiplier(model_.plain_scale(xs[i]->state), xs[i]->base()));
  }
  return tables_.finish(rlwe::sum_of_products(std::move(terms), std::move(multipliers)), sum);
}

// The operands of a sum of products, each of two parts, and the one with more primes first.
struct Evaluator::Factors {
  std::vector<std::pair<const Ciphertext*, const Ciphertext*>> pairs;
  std::vector<std::pair<State, State>> states;
  std::list<Ciphertext> relinearized;  // which some of the pairs point to
};

Evaluator::Factors Evaluator::prepare(Operands a, Operands b) const {
  require(a.size() == b.size() && a.size() <= kMaxProducts,
          "an inner product takes up to 2^20 pairs");
  Factors factors;
  const auto in_two_parts = [&](const Ciphertext* x) {
    return state_of(x).parts == 2 ? x : &factors.relinearized.emplace_back(relinearize(*x));
  };
  for (size_t i = 0; i < a.size(); ++i) {
    const Ciphertext* left = in_two_parts(a[i]);
    const Ciphertext* right = a[i] == b[i] ? left : in_two_parts(b[i]);
    if (left->base().size() < right->base().size()) std::swap(left, right);
    factors.pairs.emplace_back(left, right);
    factors.states.emplace_back(left->state, right->state);
  }
  return factors;
}

// The products are summed before they are scaled: by t/W in BFV, and by t in BGV.
LazyParts Evaluator::tensor_sum(const Factors& factors, const TensorPlan& plan,
                                const Tick& tick) const {
  const Options& options = model_.parameters().options;
  const Base base = tables_.base(plan.result);
  std::optional<BfvProduct> bfv;
  if (options.scheme == Scheme::kBfv) {
    bfv.emplace(options.bfv, plan.result.t, base, tables_.auxiliary(), factors.pairs.size());
  }
  LazyParts sum;
  for (size_t i = 0; i < factors.pairs.size(); ++i) {
    // Each product is added in as it is made, so that memory does not grow with their number.
    std::vector<Poly> earlier;
    if (sum) earlier = compute(std::exchange(sum, nullptr), bfv ? bfv->wide() : base);
    if (tick) tick();
    const auto [a, b] = factors.pairs[i];
    const Step& step = plan.steps[i];
    if (bfv) {
      auto [left, right] = bfv->raise(a->parts, b->parts);
      sum = rlwe::tensor(std::move(left), std::move(right), std::move(earlier));
    } else {
      const i64 correction = model_.correction(step.result, plan.result);
      sum = rlwe::tensor(scale(switch_to(*a, step.left), correction),
                         a == b && correction == 1 ? nullptr : switch_to(*b, step.right),
                         std::move(earlier));
    }
  }
  return bfv ? bfv->scale_down(std::move(sum)) : scale(std::move(sum), Ratio({plan.result.t}, {}));
}

Ciphertext Evaluator::tensor(const Ciphertext& a, const Ciphertext& b) const {
  const Factors factors = prepare(std::array{&a}, std::array{&b});
  const TensorPlan plan = policy_.tensor(factors.states);
  const State state = model_.checked(plan.result, kProduct);
  return tables_.finish(tensor_sum(factors, plan, {}), state);
}

Ciphertext Evaluator::relinearize_lazy(LazyParts parts, const State& from,
                                       const SwitchPlan& plan) const {
  const rlwe::Gadget gadget = gadget_for(plan.operand);
  return tables_.finish(
      rlwe::relinearize(gadget, keys_for(plan.operand).relinearization,
                        switch_to(std::move(parts), from, plan.operand), tables_.base(plan.operand),
                        tables_.base(plan.result), model_.correction(plan.operand, plan.result)),
      plan.result);
}

Ciphertext Evaluator::relinearize(const Ciphertext& x) const {
  if (state_of(x).parts == 2) return x;
  const SwitchPlan plan = policy_.relinearize(x.state);
  model_.checked(plan.result, kRelinearization);
  return relinearize_lazy(lazy(x.parts), x.state, plan);
}

Ciphertext Evaluator::multiply(const Ciphertext& a, const Ciphertext& b, ProductMode mode) const {
  return inner_product(std::array{&a}, std::array{&b}, mode);
}

Ciphertext Evaluator::inner_product(Operands a, Operands b, ProductMode mode,
                                    const Tick& tick) const {
  const Factors factors = prepare(a, b);
  const auto [product, relinearization, result] = policy_.multiply(factors.states, mode);
  model_.checked(relinearization.result, kProduct);
  const SwitchPlan last{relinearization.operand, model_.checked(result, kProduct)};
  return relinearize_lazy(tensor_sum(factors, product, tick), product.result, last);
}

std::vector<Ciphertext> Evaluator::automorphisms(const Ciphertext& x,
                                                 std::span<const u64> exponents,
                                                 const Tick& tick) const {
  if (state_of(x).parts == 3) return automorphisms(relinearize(x), exponents, tick);
  const SwitchPlan plan = policy_.automorphism(x.state);
  const rlwe::KeySet& keys = keys_for(plan.operand);
  std::vector<const rlwe::AutomorphismKey*> chosen;
  for (const u64 k : exponents) chosen.push_back(&keys.automorphism(k));
  model_.checked(plan.result, kRotation);

  const rlwe::Gadget gadget = gadget_for(plan.operand);
  std::vector<Ciphertext> images;
  for (auto& parts : rlwe::automorphisms(gadget, chosen, parts_at(x, plan.operand), tick)) {
    images.push_back({std::move(parts), plan.result, tables_.key_id()});
  }
  return images;
}

std::vector<Ciphertext> Evaluator::linear_maps(Operands inputs, const LinearMaps& maps,
                                               const Tick& tick) const {
  std::vector<Ciphertext> xs;
  std::vector<State> states;
  for (const Ciphertext* x : inputs) {
    states.push_back(xs.emplace_back(state_of(x).parts == 2 ? *x : relinearize(*x)).state);
  }
  const std::vector<SwitchPlan> plans = maps.plan(states, policy_, tick);
  for (const SwitchPlan& plan : plans) model_.checked(plan.result, kLinearMap);

  const State& operand = plans[0].operand;
  std::vector<std::vector<Poly>> parts;
  for (const Ciphertext& x : xs) parts.push_back(parts_at(x, operand));
  const KeyedMaps<Plaintext> keyed(maps, keys_for(operand), model_.key_switch(operand).special,
                                   {parts.begin(), parts.end()}, tick);

  const u64 scale = model_.plain_scale(policy_.drop_before_product(states[0]));
  const auto encode = [&](const Plaintext& plaintext, const Base& base) {
    tables_.check_fits(plaintext, operand.t);
    return plaintext.multiplier(scale, base);
  };
  std::vector<Ciphertext> results;
  for (const auto& [sum, result] : plans) {
    results.push_back(
        {keyed.apply(results.size(), encode, tables_.base(result), model_.correction(sum, result)),
         result, tables_.key_id()});
  }
  return results;
}

Ciphertext Evaluator::mod_switch(const Ciphertext& x) const {
  const State state = model_.checked(policy_.mod_switch(state_of(x)), kDrop);
  return tables_.finish(switch_to(x, state), state);
}

Ciphertext Evaluator::drop_before_product(const Ciphertext& x) const {
  const State state = model_.checked(policy_.drop_before_product(state_of(x)), kPlainProduct);
  if (state.rung == x.state.rung) return {x.parts, state, x.key_id};
  return tables_.finish(switch_to(x, state), state);
}

Ciphertext Evaluator::drop_to_level(const Ciphertext& x, size_t level) const {
  const State state = model_.checked(policy_.drop_to_level(state_of(x), level), kDrop);
  return state.rung == x.state.rung ? x : tables_.finish(switch_to(x, state), state);
}

Ciphertext Evaluator::drop_to_best_modulus(const Ciphertext& x) const {
  const State state = model_.checked(policy_.drop_to_best_modulus(state_of(x)), kProduct);
  return tables_.finish(switch_to(x, state), state);
}

// The terms of one rung drop their primes together, and each row of the result takes one transform.
Ciphertext Evaluator::sum_across_levels(Operands xs, std::span<const i64> scalars,
                                        bool then_drop) const {
  std::vector<State> states;
  for (const Ciphertext* x : xs) states.push_back(state_of(x));
  const CrossLevelSum plan = policy_.sum_across_levels(states, scalars, then_drop);
  model_.checked(plan.result, kBootstrap);
  const Base base = tables_.base(plan.sum);
  std::map<size_t, std::pair<rlwe::Terms, std::vector<i64>>> by_rung;
  for (size_t i = 0; i < xs.size(); ++i) {
    auto& [terms, weights] = by_rung[xs[i]->state.rung];
    terms.emplace_back(xs[i]->parts);
    weights.push_back(plan.weights[i]);
  }
  LazyParts sum;
  for (const auto& [_, group] : by_rung) {
    const auto& [terms, weights] = group;
    LazyParts term =
        rescale(rlwe::weighted_sum(terms, rlwe::fixed_weights(weights)), terms[0][0].base(), base);
    sum = sum ? cyclotome::add(std::move(sum), std::move(term)) : std::move(term);
  }
  return tables_.finish(switch_to(std::move(sum), plan.sum, plan.result), plan.result);
}

Ciphertext Evaluator::switch_like(const Ciphertext& x, const Ciphertext& like) const {
  const State state = model_.checked(policy_.switch_like(state_of(x), state_of(like)), kSum);
  return tables_.finish(
      policy_.truncates(x.state, like.state) ? lazy(x.parts) : switch_to(x, state), state);
}

Ciphertext Evaluator::divide(const Ciphertext& x, u64 divisor) const {
  return {x.parts, NoiseModel::divide(state_of(x), divisor), x.key_id};
}

Ciphertext Evaluator::switch_parameters(const Ciphertext& x) const {
  rlwe::check_same_secret(*x.key_id, *tables_.key_id());
  const auto [correction, state] = model_.switch_parameters(x.state, x.base().values());
  model_.checked(state, kBootstrap);
  return tables_.finish(rescale(lazy(x.parts), x.base(), tables_.q(), correction), state);
}

Ciphertext Evaluator::compact(const Ciphertext& given) const {
  // Storing would rerandomize a trivial ciphertext too, but by then there is no budget for that.
  Ciphertext x = Encryptor(context_).hide_trivial(given);
  if (x.state.parts == 3 && context_.keys.has_evaluation_keys()) x = relinearize(x);
  const State state = model_.compact(x.state);
  return state.rung == x.state.rung ? x : tables_.finish(switch_to(x, state), state);
}

Ciphertext Evaluator::rerandomize(const Ciphertext& x, size_t flood_bits) const {
  return Encryptor(context_).add_zero(relinearize(x), flood_bits, kRerandomization);
}

Ciphertext Evaluator::raise_bound(const Ciphertext& x, double bound) const {
  return {x.parts, NoiseModel::raise_bound(state_of(x), bound), x.key_id};
}

Ciphertext Evaluator::hide_operands(const Ciphertext& given) const {
  // A third part is a multiple of the operands too, and an encryption of zero would not mask it.
  const Ciphertext x = relinearize(given.is_trivial() ? given.first_two_parts() : given);
  Ciphertext hidden = Encryptor(context_).add_zero(x, 0, kHiding);
  hidden.state = model_.hide_operands(x.state);
  return hidden;
}

}  // namespace cyclotome::exact
