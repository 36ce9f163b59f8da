// The generation of keys, which is the same in every scheme.
#pragma once

#include "rlwe/key_store.hpp"
#include "scheme/rlwe_tables.hpp"

namespace cyclotome {

// The coefficients of a uniform ternary secret, in a secret row.
Row draw_secret(const RlweTables& tables);

// The public key, modulo `public_base`, and the evaluation keys. `tick` counts the keys' digits.
rlwe::KeyStore generate_keys(const RlweTables& tables, const rlwe::Secret& secret,
                             const Base& public_base, const rlwe::Exponents& automorphisms,
                             const Tick& tick);

}  // namespace cyclotome
