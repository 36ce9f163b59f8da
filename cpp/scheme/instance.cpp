#include "scheme/instance.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ring/power_of_two.hpp"
#include "scheme/products.hpp"

namespace cyclotome {
namespace {

Poly constant_one(const Base& base) {
  Row ones(base.n());
  std::ranges::fill(ones.words(), 1);
  return {base, std::vector(base.size(), share(std::move(ones)))};
}

}  // namespace

Instance::Instance(const Parameters& parameters, std::optional<Seed> insecure_seed,
                   std::optional<Fingerprint> fingerprint)
    : model_(parameters),
      ring_(power_of_two_ring(parameters.ring.n)),
      q_(ring_, parameters.chain.q),
      p_(ring_, parameters.p()),
      auxiliary_(ring_, auxiliary_primes(parameters)),
      one_(constant_one(q_)),
      entropy_(insecure_seed),
      owner_(std::make_shared<const Owner>(
          Owner{fingerprint ? *fingerprint : entropy_.stream().seed(), parameters})) {
  const Base all = p_ | q_;
  for (const KeyPlan& plan : parameters.keys) {
    const auto is_special = [&](size_t i) {
      return std::ranges::count(plan.special, all[i].value());
    };
    gadgets_.emplace_back(q_.slice(0, plan.reach), all.where(is_special), plan.shape);
  }
  if (has_slots(parameters.ring, parameters.t())) slots_.emplace(*ring_, Modulus(parameters.t()));
}

Base Instance::base(const State& state) const {
  return q_.where([&primes = model_.primes(state)](size_t i) { return primes[i]; });
}

u64 Instance::transforms_run() const {
  u64 count = q_.transforms_run() + p_.transforms_run() + auxiliary_.transforms_run();
  for (const rlwe::Gadget& gadget : gadgets_) count += gadget.transforms_run();
  return count;
}

const SlotEncoder& Instance::slots() const {
  if (slots_) return *slots_;
  const u64 t = model_.parameters().t();
  const u64 m = ring_->shape().m;
  u64 suggestion = (std::min(t, (u64{1} << Modulus::kMostBits) - (u64{1} << 32)) / m * m) + 1;
  while (!has_slots(ring_->shape(), suggestion)) suggestion += m;
  throw EncodingError(text("t=", t, " gives no slots at n=", ring_->n(), ": they need a prime t ≡ ",
                           "1 mod 2n, such as t=", suggestion, " (see cy.batching_prime). To keep ",
                           "this t, use encrypt_coefficients."));
}

std::unique_ptr<Plaintext> Instance::encode(std::span<const i64> values, Layout layout,
                                            bool blind) const {
  const size_t n = ring_->n();
  if (values.size() > n) {
    throw EncodingError(text(values.size(), " values do not fit one ciphertext, which holds ", n,
                             ". ctx.encrypt takes an array of any size."));
  }
  const Modulus t(model_.parameters().t());
  Row row(n);
  std::ranges::transform(values, row.data(), [t](i64 value) { return t.reduce_signed(value); });
  std::ranges::fill(row.words().subspan(values.size()), 0);
  if (layout == Layout::kSlots) row = slots().encode(row);
  return std::make_unique<Plaintext>(std::move(row), t, blind);
}

Row Instance::decode(Row coefficients, Layout layout) const {
  if (layout == Layout::kSlots) return slots().decode(std::move(coefficients));
  return coefficients;
}

void Instance::check_fits(const Plaintext& plaintext) const {
  const u64 t = model_.parameters().t();
  if (plaintext.n() == ring_->n() && plaintext.t() == t) return;
  throw KeyMismatchError(text("This plaintext was encoded for t=", plaintext.t(),
                              " and n=", plaintext.n(), ", but the ciphertext has t=", t,
                              " and n=", ring_->n(), ". Encode it with the ciphertext's context."));
}

Ciphertext Instance::seal(LazyParts zero, const Plaintext& message, const State& state) const {
  check_fits(message);
  const Embedding embedding = model_.embedding(state);
  const Ratio weight = Ratio({}, {state.t}) * embedding.weight;
  const auto encoded = [&, lift = message.lift(embedding.scale)](const Prime& prime) {
    return LazyRows{weight * lift.at(prime)};
  };
  return {compute(add(std::move(zero), encoded), q_), state, owner_};
}

}  // namespace cyclotome
