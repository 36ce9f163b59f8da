#include "scheme/instance.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ring/cyclotomic.hpp"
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
      ring_(make_ring(parameters.ring.m)),
      q_(ring_, parameters.chain.q),
      p_(ring_, parameters.p()),
      auxiliary_(ring_, auxiliary_primes(parameters)),
      one_(constant_one(q_)),
      encoder_(ring_, parameters.t()),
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
}

Base Instance::base(const State& state) const {
  return q_.where([&primes = model_.primes(state)](size_t i) { return primes[i]; });
}

u64 Instance::transforms_run() const {
  u64 count = q_.transforms_run() + p_.transforms_run() + auxiliary_.transforms_run();
  for (const rlwe::Gadget& gadget : gadgets_) count += gadget.transforms_run();
  return count;
}

void Instance::check_fits(const Plaintext& plaintext, u64 t) const {
  const RingShape& ours = ring_->shape();
  const RingShape& its = plaintext.ring().shape();
  if (its.m == ours.m && plaintext.t() == t) return;
  throw KeyMismatchError(text("This plaintext was encoded for t=", plaintext.t(), ", n=", its.n,
                              " and m=", its.m, ", but the ciphertext has t=", t, ", n=", ours.n,
                              " and m=", ours.m, ". Encode it with the ciphertext's context."));
}

Ciphertext Instance::seal(LazyParts zero, const Plaintext& message, const State& state) const {
  check_fits(message, state.t);
  const Embedding embedding = model_.embedding(state);
  const Ratio weight = Ratio({}, {state.t}) * embedding.weight;
  const auto encoded = [&, lift = message.lift(embedding.scale)](const Prime& prime) {
    return LazyRows{weight * lift.at(prime)};
  };
  return {compute(add(std::move(zero), encoded), q_), state, owner_};
}

}  // namespace cyclotome
