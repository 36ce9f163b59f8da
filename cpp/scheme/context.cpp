#include "scheme/context.hpp"

#include <deque>
#include <utility>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

i64 centre(i64 scalar, u64 t) {
  const Modulus modulus(t);
  return modulus.centre(modulus.reduce_signed(scalar));
}

}  // namespace

const State& Context::state_of(const Ciphertext& x) const {
  check_owner(x, *instance_->owner());
  return x.state;
}

const State& Context::state_of(const Ciphertext* x) const {
  require(x != nullptr, "an operand is a ciphertext");
  return state_of(*x);
}

State Context::checked(const State& state, const Operation& operation) const {
  model().check(state, operation);
  return state;
}

// The parts with the primes and the factor of another state.
LazyParts Context::move(LazyParts parts, const State& from, const State& to) const {
  if (from.rung == to.rung && from.factor == to.factor) return parts;
  return rescale(std::move(parts), instance_->base(from), instance_->base(to),
                 model().correction(from, to));
}

LazyParts Context::move(const Ciphertext& x, const State& to) const {
  return move(lazy(x.parts), x.state, to);
}

std::vector<Poly> Context::parts_at(const Ciphertext& x, const State& to) const {
  if (x.state.rung == to.rung) return x.parts;
  const Base base = instance_->base(to);
  return compute(rescale(lazy(x.parts), x.base(), base), base);
}

Ciphertext Context::finish(const LazyParts& parts, const State& state) const {
  return {compute(parts, instance_->base(state)), state, instance_->owner()};
}

Ciphertext Context::encrypt(const Plaintext& message) const {
  Stream stream = instance_->stream();
  return instance_->seal(public_key_.encrypt_zero(instance_->q(), stream), message,
                         model().fresh_public());
}

Ciphertext Context::blind(Ciphertext fresh) const {
  fresh.state.bound = std::max(state_of(fresh).bound, model().fresh_either().bound);
  return fresh;
}

Ciphertext Context::add(const Ciphertext& a, const Ciphertext& b, bool subtract) const {
  const Step step = model().add(state_of(a), state_of(b));
  model().check(step.result, subtract ? kDifference : kSum);
  return finish(cyclotome::add(move(a, step.left), scale(move(b, step.right), subtract ? -1 : 1)),
                step.result);
}

// weight * addend is the message, scaled and centred as its embedding asks.
Ciphertext Context::add_to_body(const Ciphertext& x, const Poly& addend, const Ratio& weight,
                                const State& state) const {
  const LazyParts encoded =
      scale(lazy({addend}), Ratio({}, {state.t}) * weight * model().embedding(state).weight);
  return finish(cyclotome::add(lazy(x.parts), encoded), state);
}

Ciphertext Context::add(const Ciphertext& x, const Plaintext& plaintext, bool subtract) const {
  instance_->check_fits(plaintext, x.state.t);
  const State result = checked(model().add_plain(state_of(x)), subtract ? kDifference : kSum);
  return add_to_body(x, plaintext.poly(model().embedding(result).scale, x.base()),
                     subtract ? -1 : 1, result);
}

Ciphertext Context::add(const Ciphertext& x, i64 scalar) const {
  const State result = checked(model().add_scalar(state_of(x)), kSum);
  const Modulus t(result.t);
  const i64 constant =
      t.centre(t.multiply(t.reduce_signed(scalar), model().embedding(result).scale));
  return add_to_body(x, instance_->one(), constant, result);
}

Ciphertext Context::multiply(const Ciphertext& x, i64 scalar) const {
  const i64 factor = centre(scalar, state_of(x).t);
  const State result = checked(NoiseModel::multiply_scalar(x.state, factor), kScalarProduct);
  return finish(scale(lazy(x.parts), factor), result);
}

Ciphertext Context::multiply(const Ciphertext& x, const Plaintext& plaintext) const {
  instance_->check_fits(plaintext, x.state.t);
  const State settled = model().settle(state_of(x));
  // Levels have no room for the rounding of three parts.
  if (x.state.parts == 3 && settled.rung != x.state.rung)
    return multiply(relinearize(x), plaintext);
  const u64 plain_scale = model().plain_scale(settled);
  const double norm = plaintext.norm(plain_scale, model());
  const State state = checked(model().multiply_plain(settled, norm), kPlainProduct);

  const Poly multiplier = plaintext.poly(plain_scale, instance_->base(state));
  const auto parts = [&, moved = move(x, settled)](const Prime& prime) {
    LazyRows rows = moved(prime);
    for (LazyRow& row : rows) row = cyclotome::product(prime, row.compute(), multiplier.row(prime));
    return rows;
  };
  return finish(parts, state);
}

// The products are summed before they are scaled: by t/W in BFV, and by t in BGV.
LazyParts Context::tensor_sum(const Pairs& pairs, const ProductPlan& plan, const Tick& tick) const {
  const Options& options = model().parameters().options;
  const Base base = instance_->base(plan.result);
  std::optional<BfvProduct> bfv;
  if (options.scheme == Scheme::kBfv) {
    bfv.emplace(options, plan.result.t, base, instance_->auxiliary(), pairs.size());
  }
  LazyParts sum;
  for (size_t i = 0; i < pairs.size(); ++i) {
    // Each product is added in as it is made, so that memory does not grow with their number.
    std::vector<Poly> earlier;
    if (sum) earlier = compute(std::exchange(sum, nullptr), bfv ? bfv->wide() : base);
    if (tick) tick();
    const auto [a, b] = pairs[i];
    const Step& step = plan.steps[i];
    if (bfv) {
      auto [left, right] = bfv->raise(a->parts, b->parts);
      sum = convolve(std::move(left), std::move(right), std::move(earlier));
    } else {
      const i64 correction = model().correction(step.result, plan.result);
      sum =
          convolve(scale(move(*a, step.left), correction),
                   a == b && correction == 1 ? nullptr : move(*b, step.right), std::move(earlier));
    }
  }
  return bfv ? bfv->scale_down(std::move(sum)) : scale(std::move(sum), Ratio({plan.result.t}, {}));
}

Ciphertext Context::product(Pairs pairs, Ending ending, const Tick& tick) const {
  std::deque<Ciphertext> relinearized;
  const auto in_two_parts = [&](const Ciphertext* x) {
    return state_of(x).parts == 2 ? x : &relinearized.emplace_back(relinearize(*x));
  };
  std::vector<std::pair<State, State>> states;
  for (auto& [a, b] : pairs) {
    const bool square = a == b;
    a = in_two_parts(a);
    b = square ? a : in_two_parts(b);
    if (a->base().size() < b->base().size()) std::swap(a, b);
    states.emplace_back(a->state, b->state);
  }
  const bool in_place = ending == Ending::kInPlace || ending == Ending::kShed;
  const ProductPlan plan = in_place ? model().tensor_in_place(states) : model().tensor(states);
  if (ending == Ending::kTensor) {
    model().check(plan.result, kProduct);
    return finish(tensor_sum(pairs, plan, tick), plan.result);
  }
  SwitchPlan last = model().relinearize(plan.result);
  model().check(last.result, kProduct);
  if (ending == Ending::kSettled) last.result = checked(model().settle(last.result), kProduct);
  if (ending == Ending::kShed) last.result = checked(model().shed(last.result), kProduct);
  return switch_square(tensor_sum(pairs, plan, tick), plan.result, last);
}

Ciphertext Context::switch_square(LazyParts parts, const State& from,
                                  const SwitchPlan& plan) const {
  const KeySet& keys = keys_for(plan.operand);
  return finish(rlwe::relinearize(*keys.gadget, keys.relinearization,
                                  move(std::move(parts), from, plan.operand),
                                  instance_->base(plan.operand), instance_->base(plan.result),
                                  model().correction(plan.operand, plan.result)),
                plan.result);
}

Ciphertext Context::multiply(const Ciphertext& a, const Ciphertext& b) const {
  return product({{&a, &b}}, Ending::kRelinearized);
}

Ciphertext Context::multiply_onward(const Ciphertext& a, const Ciphertext& b) const {
  return product({{&a, &b}}, Ending::kSettled);
}

Ciphertext Context::tensor(const Ciphertext& a, const Ciphertext& b) const {
  return product({{&a, &b}}, Ending::kTensor);
}

Context::Pairs Context::paired(Operands a, Operands b) {
  require(a.size() == b.size() && a.size() <= kMaxProducts,
          "an inner product takes up to 2^20 pairs");
  Pairs pairs;
  for (size_t i = 0; i < a.size(); ++i) pairs.emplace_back(a[i], b[i]);
  return pairs;
}

Ciphertext Context::inner_product(Operands a, Operands b, const Tick& tick) const {
  return product(paired(a, b), Ending::kRelinearized, tick);
}

Ciphertext Context::product_in_place(Operands a, Operands b, bool sheds) const {
  return product(paired(a, b), sheds ? Ending::kShed : Ending::kInPlace);
}

Ciphertext Context::shed(const Ciphertext& x) const {
  const State state = checked(model().shed(state_of(x)), kProduct);
  return finish(move(x, state), state);
}

Ciphertext Context::relinearize(const Ciphertext& x) const {
  if (state_of(x).parts == 2) return x;
  const SwitchPlan plan = model().relinearize(x.state);
  model().check(plan.result, kRelinearization);
  return switch_square(lazy(x.parts), x.state, plan);
}

Ciphertext Context::mod_switch(const Ciphertext& x) const {
  const State state = checked(model().mod_switch(state_of(x)), kDrop);
  return finish(move(x, state), state);
}

Ciphertext Context::settle(const Ciphertext& x) const {
  const State state = checked(model().settle(state_of(x)), kPlainProduct);
  if (state.rung == x.state.rung) return {x.parts, state, x.owner};
  return finish(move(x, state), state);
}

std::vector<Ciphertext> Context::automorphisms(const Ciphertext& x, std::span<const u64> exponents,
                                               const Tick& tick) const {
  if (state_of(x).parts == 3) return automorphisms(relinearize(x), exponents, tick);
  const SwitchPlan plan = model().automorphism(x.state);
  const KeySet& keys = keys_for(plan.operand);
  std::vector<const rlwe::AutomorphismKey*> chosen;
  for (const u64 k : exponents) chosen.push_back(&keys.automorphism(k));
  model().check(plan.result, kRotation);

  std::vector<Ciphertext> images;
  for (auto& parts : rlwe::automorphisms(*keys.gadget, chosen, parts_at(x, plan.operand), tick)) {
    images.push_back({std::move(parts), plan.result, instance_->owner()});
  }
  return images;
}

Ciphertext Context::linear_map(const Ciphertext& x,
                               std::span<const std::pair<u64, const Plaintext*>> terms,
                               const Tick& tick) const {
  if (state_of(x).parts == 3) return linear_map(relinearize(x), terms, tick);
  const u64 plain_scale = model().plain_scale(model().settle(x.state));
  const SwitchPlan plan = model().linear_map(x.state, map_weights(x.state, terms, model(), tick));
  for (const auto& [k, plaintext] : terms) instance_->check_fits(*plaintext, x.state.t);
  model().check(plan.result, kLinearMap);

  const KeySet& keys = keys_for(plan.operand);
  const Base base = instance_->base(plan.operand);
  std::vector<rlwe::MapTerm> keyed;
  for (const auto& [k, plaintext] : terms) {
    keyed.push_back({k == 1 ? nullptr : &keys.automorphism(k),
                     plaintext->poly(plain_scale, k == 1 ? base : base | keys.gadget->special())});
    if (tick) tick();
  }
  return {
      rlwe::linear_map(*keys.gadget, keyed, parts_at(x, plan.operand), instance_->base(plan.result),
                       model().correction(plan.operand, plan.result), tick),
      plan.result, instance_->owner()};
}

}  // namespace cyclotome
