#include "exact/tables.hpp"

#include "base/errors.hpp"
#include "exact/bfv_product.hpp"

namespace cyclotome::exact {

Tables::Tables(const Parameters& parameters, std::optional<Seed> insecure_seed,
               std::optional<Fingerprint> fingerprint)
    : RlweTables(parameters, insecure_seed),
      policy_(make_level_policy(parameters)),
      auxiliary_(ring(), auxiliary_primes(parameters)),
      encoder_(ring(), parameters.t()),
      key_id_(std::make_shared<const KeyId>(
          KeyId{fingerprint ? *fingerprint : entropy().stream().seed(), parameters})) {}

void Tables::check_fits(const Plaintext& plaintext, u64 t) const {
  const RingShape& ours = ring()->shape();
  const RingShape& theirs = plaintext.ring().shape();
  if (theirs.m == ours.m && plaintext.t() == t) return;
  throw KeyMismatchError(text("This plaintext was encoded for t=", plaintext.t(), ", n=", theirs.n,
                              " and m=", theirs.m, ", but the ciphertext has t=", t, ", n=", ours.n,
                              " and m=", ours.m, ". Encode it with the ciphertext's context."));
}

}  // namespace cyclotome::exact
