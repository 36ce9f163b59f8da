#include "scheme/context.hpp"

#include <deque>
#include <utility>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

constexpr const char* kRoomForSums = "spare_bits, or additions if products follow";
constexpr Operation kSum{"sum", kRoomForSums};
constexpr Operation kDifference{"difference", kRoomForSums};
constexpr Operation kScalarProduct{"scalar product", kRoomForSums};
constexpr Operation kRotation{"rotation", kRoomForSums};
constexpr Operation kRelinearization{"relinearization", "spare_bits"};
constexpr Operation kDrop{"modulus switch", "spare_bits, or keep the prime"};
constexpr Operation kProduct{"product", "depth, or additions if long sums came before"};
constexpr Operation kPlainProduct{"plaintext product", kProduct.options};

rlwe::PublicKey make_public_key(const SecretKey& secret_key) {
  const Instance& instance = *secret_key.instance();
  Stream stream = instance.stream();
  const bool rescaled = instance.model().parameters().options.encoding == Encoding::kRounded;
  return {secret_key.secret(), instance.q() | instance.p().slice(0, rescaled ? 1 : 0), stream};
}

i64 centre(i64 scalar, u64 t) {
  const Modulus modulus(t);
  return modulus.centre(modulus.reduce_signed(scalar));
}

}  // namespace

Context::Context(const SecretKey& secret_key, std::span<const u64> automorphisms)
    : instance_(secret_key.instance()), public_key_(make_public_key(secret_key)) {
  const rlwe::Secret& secret = secret_key.secret();
  const rlwe::Gadget& gadget = instance_->gadget();
  Stream stream = instance_->stream();
  relinearization_key_ = rlwe::make_relinearization_key(gadget, secret, stream);
  for (const u64 k : automorphisms) automorphism_keys_.try_emplace(k, gadget, secret, k, stream);
}

const State& Context::state_of(const Ciphertext& x) const {
  check_owner(x, instance_->fingerprint());
  return x.state;
}

State Context::checked(const State& state, const Operation& operation) const {
  model().check(state, operation);
  return state;
}

// x with the primes and the factor of another state.
LazyParts Context::move(const Ciphertext& x, const State& to) const {
  return rescale(lazy(x.parts), x.base(), instance_->base(to.primes),
                 model().correction(x.state, to));
}

Ciphertext Context::finish(const LazyParts& parts, const State& state) const {
  return {compute(parts, instance_->base(state.primes)), state, instance_->fingerprint()};
}

Ciphertext Context::encrypt(const Plaintext& message) const {
  Stream stream = instance_->stream();
  return instance_->seal(public_key_.encrypt_zero(instance_->q(), stream), message,
                         model().fresh_public());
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
  instance_->check_fits(plaintext);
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
  instance_->check_fits(plaintext);
  const State settled = model().settle(state_of(x));
  const u64 plain_scale = model().plain_scale(settled);
  const double norm = plaintext.norm(plain_scale, x.base().ring(), model());
  const State state = checked(model().multiply_plain(settled, norm), kPlainProduct);

  const Poly multiplier = plaintext.poly(plain_scale, instance_->base(state.primes));
  const auto parts = [&, moved = move(x, settled)](const Prime& prime) {
    LazyRows rows = moved(prime);
    for (LazyRow& row : rows) row = cyclotome::product(prime, row.compute(), multiplier.row(prime));
    return rows;
  };
  return finish(parts, state);
}

// The products are summed before they are scaled: by t/W in BFV, and by t in BGV.
LazyParts Context::tensor_sum(const Operands& pairs, const ProductPlan& plan) const {
  const Options& options = model().parameters().options;
  const Base base = instance_->base(plan.result.primes);
  std::optional<BfvProduct> bfv;
  if (options.scheme == Scheme::kBfv) {
    bfv.emplace(options, plan.result.t, base, instance_->auxiliary(), pairs.size());
  }
  LazyParts sum;
  for (size_t i = 0; i < pairs.size(); ++i) {
    // Each product is added in as it is made, so that memory does not grow with their number.
    std::vector<Poly> earlier;
    if (sum) earlier = compute(std::exchange(sum, nullptr), bfv ? bfv->wide() : base);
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

Ciphertext Context::product(Operands pairs, Ending ending) const {
  std::deque<Ciphertext> relinearized;
  const auto in_two_parts = [&](const Ciphertext* x) {
    return state_of(*x).parts == 2 ? x : &relinearized.emplace_back(relinearize(*x));
  };
  std::vector<std::pair<State, State>> states;
  for (auto& [a, b] : pairs) {
    const bool square = a == b;
    a = in_two_parts(a);
    b = square ? a : in_two_parts(b);
    if (a->base().size() < b->base().size()) std::swap(a, b);
    states.emplace_back(a->state, b->state);
  }
  const ProductPlan plan = model().tensor(states);
  if (ending == Ending::kTensor) {
    model().check(plan.result, kProduct);
    return finish(tensor_sum(pairs, plan), plan.result);
  }
  const State whole = checked(model().switch_key(plan.result), kProduct);
  const State state = ending == Ending::kSettled ? checked(model().settle(whole), kProduct) : whole;
  return {rlwe::relinearize(instance_->gadget(), relinearization_key_, tensor_sum(pairs, plan),
                            instance_->base(whole.primes), instance_->base(state.primes),
                            model().correction(whole, state)),
          state, instance_->fingerprint()};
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

Ciphertext Context::inner_product(std::span<const Ciphertext* const> a,
                                  std::span<const Ciphertext* const> b) const {
  require(a.size() == b.size() && a.size() <= kMostProducts,
          "an inner product takes up to 2^20 pairs");
  Operands pairs;
  for (size_t i = 0; i < a.size(); ++i) {
    require(a[i] != nullptr && b[i] != nullptr, "an inner product takes ciphertexts");
    pairs.emplace_back(a[i], b[i]);
  }
  return product(std::move(pairs), Ending::kRelinearized);
}

Ciphertext Context::relinearize(const Ciphertext& x) const {
  if (state_of(x).parts == 2) return x;
  const State state = checked(model().switch_key(x.state), kRelinearization);
  return {rlwe::relinearize(instance_->gadget(), relinearization_key_, lazy(x.parts), x.base(),
                            x.base()),
          state, x.fingerprint};
}

Ciphertext Context::mod_switch(const Ciphertext& x) const {
  const State state = checked(model().mod_switch(state_of(x)), kDrop);
  return finish(move(x, state), state);
}

Ciphertext Context::automorphism(const Ciphertext& x, u64 k) const {
  const auto key = automorphism_keys_.find(k);
  if (key == automorphism_keys_.end()) {
    throw MissingKeyError(text("There is no key for the automorphism X -> X^", k, "."));
  }
  const Ciphertext linear = relinearize(x);
  const State state = checked(model().switch_key(linear.state), kRotation);
  return {rlwe::automorphism(instance_->gadget(), key->second, linear.parts), state, x.fingerprint};
}

}  // namespace cyclotome
