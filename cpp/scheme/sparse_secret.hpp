// The keys through which a bootstrap of any scheme raises the modulus: see rlwe::SparseKeys.
#pragma once

#include "rlwe/sparse_keys.hpp"
#include "scheme/rlwe_tables.hpp"

namespace cyclotome {

// The sparse secret's ciphertext prime and special prime, which have 99 bits together.
std::vector<u64> narrow_primes(const RingShape& ring);

// The tables are those of the parameters that are raised to.
rlwe::SparseKeys generate_sparse_keys(const RlweTables& tables, const rlwe::Secret& secret,
                                      size_t weight);
rlwe::SparseKeys load_sparse_keys(const RlweTables& tables, const rlwe::KeySource& read);

}  // namespace cyclotome
