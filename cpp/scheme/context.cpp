#include "scheme/context.hpp"

#include "base/errors.hpp"

namespace cyclotome {
namespace {

rlwe::PublicKey make_public_key(const SecretKey& secret_key) {
  const Instance& instance = *secret_key.instance();
  Stream stream = instance.stream();
  return {secret_key.secret(), instance.q() | instance.p().slice(0, 1), stream};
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

State Context::checked(const State& state, const char* operation) const {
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
  model().check(step.result, subtract ? "difference" : "sum");
  return finish(cyclotome::add(move(a, step.left), scale(move(b, step.right), subtract ? -1 : 1)),
                step.result);
}

// weight * addend is f * m, centred modulo t, and c0 takes it over t.
Ciphertext Context::add_to_body(const Ciphertext& x, const Poly& addend, i64 weight,
                                const State& state) const {
  const LazyParts encoded = scale(lazy({addend}), Ratio({}, {state.t}) * weight);
  return finish(cyclotome::add(lazy(x.parts), encoded), state);
}

Ciphertext Context::add(const Ciphertext& x, const Plaintext& plaintext, bool subtract) const {
  instance_->check_fits(plaintext);
  const State result = checked(model().add_plain(state_of(x)), subtract ? "difference" : "sum");
  return add_to_body(x, plaintext.poly(result.factor, x.base()), subtract ? -1 : 1, result);
}

Ciphertext Context::add(const Ciphertext& x, i64 scalar) const {
  const State result = checked(NoiseModel::add_scalar(state_of(x)), "sum");
  const Modulus t(result.t);
  const i64 constant = t.centre(t.multiply(t.reduce_signed(scalar), result.factor));
  return add_to_body(x, instance_->one(), constant, result);
}

Ciphertext Context::multiply(const Ciphertext& x, i64 scalar) const {
  const i64 factor = centre(scalar, state_of(x).t);
  const State result = checked(NoiseModel::multiply_scalar(x.state, factor), "scalar product");
  return finish(scale(lazy(x.parts), factor), result);
}

Ciphertext Context::multiply(const Ciphertext& x, const Plaintext& plaintext) const {
  instance_->check_fits(plaintext);
  const State settled = model().settle(state_of(x));
  const u64 plain_scale = model().plain_scale(settled);
  const double norm = plaintext.norm(plain_scale, x.base().ring());
  const State state = checked(model().multiply_plain(settled, norm), "plaintext product");

  const Poly multiplier = plaintext.poly(plain_scale, instance_->base(state.primes));
  const auto parts = [&, moved = move(x, settled)](const Prime& prime) {
    LazyRows rows = moved(prime);
    for (LazyRow& row : rows) row = cyclotome::product(prime, row.compute(), multiplier.row(prime));
    return rows;
  };
  return finish(parts, state);
}

Ciphertext Context::product(const Ciphertext& a, const Ciphertext& b, Ending ending) const {
  if (state_of(a).parts > 2 || state_of(b).parts > 2) {
    return product(relinearize(a), relinearize(b), ending);
  }
  if (a.base().size() < b.base().size()) return product(b, a, ending);
  const Step step = model().tensor(a.state, b.state);
  const State whole =
      checked(ending == Ending::kTensor ? step.result : model().switch_key(step.result), "product");
  const State state =
      ending == Ending::kSettled ? checked(model().settle(whole), "product") : whole;

  const Base base = instance_->base(whole.primes);
  LazyParts parts =
      model().parameters().options.scheme == Scheme::kBfv
          ? bfv_tensor(a.parts, b.parts, whole.t, base, instance_->auxiliary(whole.primes))
          : bgv_tensor(move(a, step.left), &a == &b ? nullptr : move(b, step.right), whole.t);
  if (ending == Ending::kTensor) return finish(parts, state);
  return {rlwe::relinearize(instance_->gadget(), relinearization_key_, std::move(parts), base,
                            instance_->base(state.primes), model().correction(whole, state)),
          state, a.fingerprint};
}

Ciphertext Context::multiply(const Ciphertext& a, const Ciphertext& b) const {
  return product(a, b, Ending::kRelinearized);
}

Ciphertext Context::multiply_onward(const Ciphertext& a, const Ciphertext& b) const {
  return product(a, b, Ending::kSettled);
}

Ciphertext Context::tensor(const Ciphertext& a, const Ciphertext& b) const {
  return product(a, b, Ending::kTensor);
}

Ciphertext Context::relinearize(const Ciphertext& x) const {
  if (state_of(x).parts == 2) return x;
  const State state = checked(model().switch_key(x.state), "relinearization");
  return {rlwe::relinearize(instance_->gadget(), relinearization_key_, lazy(x.parts), x.base(),
                            x.base()),
          state, x.fingerprint};
}

Ciphertext Context::mod_switch(const Ciphertext& x) const {
  const State state = checked(model().mod_switch(state_of(x)), "modulus switch");
  return finish(move(x, state), state);
}

Ciphertext Context::automorphism(const Ciphertext& x, u64 k) const {
  const auto key = automorphism_keys_.find(k);
  if (key == automorphism_keys_.end()) {
    throw MissingKeyError(text("There is no key for the automorphism X -> X^", k, "."));
  }
  const Ciphertext linear = relinearize(x);
  const State state = checked(model().switch_key(linear.state), "rotation");
  return {rlwe::automorphism(instance_->gadget(), key->second, linear.parts), state, x.fingerprint};
}

}  // namespace cyclotome
