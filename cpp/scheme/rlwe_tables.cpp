#include "scheme/rlwe_tables.hpp"

#include <algorithm>

#include "model/prime_supply.hpp"

namespace cyclotome {
namespace {

Poly constant_one(const Base& base) {
  Row ones(base.n());
  std::ranges::fill(ones.words(), 1);
  return {base, std::vector(base.size(), share(std::move(ones)))};
}

}  // namespace

RlweTables::RlweTables(const RlweParameters& parameters, std::optional<Seed> insecure_seed)
    : ring_(make_ring(parameters.ring.m)),
      q_(ring_, parameters.chain.q),
      p_(ring_, parameters.p()),
      one_(constant_one(q_)),
      entropy_(insecure_seed) {
  const Base all = p_ | q_;
  for (const KeyPlan& plan : parameters.keys) {
    Base special =
        all.where([&](size_t i) { return std::ranges::count(plan.special, all[i].value()); });
    const std::vector<u64> exact = exact_primes(parameters.ring, parameters.chain.q, plan);
    gadgets_.push_back(std::make_shared<rlwe::Gadget>(q_.slice(0, plan.reach), std::move(special),
                                                      plan.shape, exact));
  }
}

u64 RlweTables::transforms_of_keys() const {
  u64 count = q_.transforms_run() + p_.transforms_run();
  for (const auto& gadget : gadgets_) count += gadget->transforms_run();
  return count;
}

}  // namespace cyclotome
