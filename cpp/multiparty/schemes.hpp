// What joint decryption takes from each scheme: the modulus of a ciphertext's shares, their floods,
// and the state of their sum. The floods follow from the parameters' cap on the noise, and never
// from a ciphertext's own bound.
#pragma once

#include "ckks/secret_key.hpp"
#include "exact/secret_key.hpp"
#include "multiparty/shares.hpp"

namespace cyclotome::multiparty {

template <class State>
struct SharePlan {
  Target target;
  State result;
};

// Every prime that a share can have.
Base share_base(const exact::Tables& tables);
Base share_base(const ckks::Tables& tables);

// These throw a KeyMismatchError for a ciphertext of other keys, and a NoiseBudgetError for one
// whose noise may be above the cap.
SharePlan<exact::State> plan_share(const exact::Tables& tables, const exact::Ciphertext& x,
                                   bool has_reader);
SharePlan<ckks::State> plan_share(const ckks::Tables& tables, const ckks::Ciphertext& x,
                                  bool has_reader);

// A reader has another key pair, with the same parameters. These throw a KeyMismatchError if not.
const rlwe::PublicKey& reader_key(const exact::Tables& joint, const exact::Context& reader);
const rlwe::PublicKey& reader_key(const ckks::Tables& joint, const ckks::Context& reader);

// The ciphertext that `add_up_shares` gave these parts for, under the key pair of `tables`.
template <class Tables, class State>
auto finish(const Tables& tables, const SharePlan<State>& plan, const std::vector<Poly>& parts) {
  const Base base = tables.base(plan.result);
  const bool has_all = base.size() == plan.target.base.size();
  return tables.finish(has_all ? lazy(parts) : extend(lazy(parts), plan.target.base, base),
                       plan.result);
}

}  // namespace cyclotome::multiparty
