#include "scheme/sparse_secret.hpp"

#include "model/prime_supply.hpp"

namespace cyclotome {
namespace {

Base narrow_base(const RlweTables& tables) {
  return tables.q().sibling(narrow_primes(tables.ring()->shape()));
}

}  // namespace

std::vector<u64> narrow_primes(const RingShape& ring) {
  PrimeSupply supply(ring.prime_step);
  return {supply.take(49), supply.take(50)};
}

rlwe::SparseKeys generate_sparse_keys(const RlweTables& tables, const rlwe::Secret& secret,
                                      size_t weight) {
  Stream stream = tables.entropy().stream();
  return {
      narrow_base(tables), tables.gadgets()[0], secret, weight, rlwe::seeds_from(stream), stream};
}

rlwe::SparseKeys load_sparse_keys(const RlweTables& tables, const rlwe::KeySource& read) {
  return {narrow_base(tables), tables.gadgets()[0], read};
}

}  // namespace cyclotome
