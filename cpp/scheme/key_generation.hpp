// The generation of keys, which is the same in every scheme.
#pragma once

#include "base/errors.hpp"
#include "rlwe/key_store.hpp"
#include "scheme/rlwe_tables.hpp"

namespace cyclotome {

// The coefficients of a uniform ternary secret, in a secret row.
Row draw_secret(const RlweTables& tables);

// The public key, modulo `public_base`, and the evaluation keys. `tick` counts the keys' digits.
rlwe::KeyStore generate_keys(const RlweTables& tables, const rlwe::Secret& secret,
                             const Base& public_base, const rlwe::Exponents& automorphisms,
                             const Tick& tick);

// The same secret and fingerprint, under other parameters on the same ring.
template <class SecretKey, class Parameters>
SecretKey with_parameters(const SecretKey& key, const Parameters& parameters,
                          std::optional<Seed> insecure_seed) {
  using Tables = std::remove_reference_t<decltype(*key.tables())>;
  const auto& key_id = *key.tables()->key_id();
  require(parameters.ring.m == key_id.parameters.ring.m, "a secret stays in its ring");
  return {std::make_shared<Tables>(parameters, insecure_seed, key_id.fingerprint),
          key.secret().coefficients().copy()};
}

}  // namespace cyclotome
