#include "exact/tables.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "exact/bfv_product.hpp"
#include "model/prime_supply.hpp"

namespace cyclotome::exact {
namespace {

Poly constant_one(const Base& base) {
  Row ones(base.n());
  std::ranges::fill(ones.words(), 1);
  return {base, std::vector(base.size(), share(std::move(ones)))};
}

}  // namespace

Tables::Tables(const Parameters& parameters, std::optional<Seed> insecure_seed,
               std::optional<Fingerprint> fingerprint)
    : policy_(make_level_policy(parameters)),
      ring_(make_ring(parameters.ring.m)),
      q_(ring_, parameters.chain.q),
      p_(ring_, parameters.p()),
      auxiliary_(ring_, auxiliary_primes(parameters)),
      one_(constant_one(q_)),
      encoder_(ring_, parameters.t()),
      entropy_(insecure_seed),
      key_id_(std::make_shared<const KeyId>(
          KeyId{fingerprint ? *fingerprint : entropy_.stream().seed(), parameters})) {
  const Base all = p_ | q_;
  for (const KeyPlan& plan : parameters.keys) {
    Base special =
        all.where([&](size_t i) { return std::ranges::count(plan.special, all[i].value()); });
    const std::vector<u64> exact = exact_primes(parameters.ring, parameters.chain.q, plan);
    gadgets_.push_back(std::make_shared<rlwe::Gadget>(q_.slice(0, plan.reach), std::move(special),
                                                      plan.shape, exact));
  }
}

Base Tables::base(const State& state) const {
  return q_.where([&primes = model().primes(state)](size_t i) { return primes[i]; });
}

u64 Tables::transforms_run() const {
  u64 count = q_.transforms_run() + p_.transforms_run() + auxiliary_.transforms_run();
  for (const auto& gadget : gadgets_) count += gadget->transforms_run();
  return count;
}

void Tables::check_fits(const Plaintext& plaintext, u64 t) const {
  const RingShape& ours = ring_->shape();
  const RingShape& theirs = plaintext.ring().shape();
  if (theirs.m == ours.m && plaintext.t() == t) return;
  throw KeyMismatchError(text("This plaintext was encoded for t=", plaintext.t(), ", n=", theirs.n,
                              " and m=", theirs.m, ", but the ciphertext has t=", t, ", n=", ours.n,
                              " and m=", ours.m, ". Encode it with the ciphertext's context."));
}

}  // namespace cyclotome::exact
