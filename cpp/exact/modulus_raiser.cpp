#include "exact/modulus_raiser.hpp"

#include "model/prime_supply.hpp"
#include "rlwe/operations.hpp"

namespace cyclotome::exact {
namespace {

// The sparse secret's ciphertext prime and special prime.
std::vector<u64> narrow_primes(const RingShape& ring) {
  PrimeSupply supply(ring.prime_step);
  return {supply.take(49), supply.take(50)};
}

Base narrow_base(const Tables& tables) {
  return tables.q().sibling(narrow_primes(tables.q().ring().shape()));
}

rlwe::SparseKeys generate_sparse_keys(const Tables& tables, const rlwe::Secret& secret) {
  Stream stream = tables.entropy().stream();
  return {narrow_base(tables), tables.gadgets()[0], secret, rlwe::seeds_from(stream), stream};
}

}  // namespace

// Each coefficient is a sum of many independent terms, and is taken to have a Gaussian's tails.
double raising_error(const RingShape& ring, u64 t) {
  const std::vector<u64> primes = narrow_primes(ring);
  const auto n = static_cast<double>(ring.n);
  const auto q = static_cast<double>(primes[0]);
  const double sparse = 1 + static_cast<double>(rlwe::sparse_weight(ring.n));
  const double dense = 1 + (2 * n / 3);
  const double key = std::pow(ring.error_deviation * q / static_cast<double>(primes[1]), 2);
  const double terms = sparse + (std::pow(static_cast<double>(t) / q, 2) * (dense + key + sparse));
  const double variance = static_cast<double>(ring.spread) * terms / 12;
  return std::sqrt(2 * variance * std::log(2 * n * 0x1p40));
}

ModulusRaiser::ModulusRaiser(const SecretKey& secret_key)
    : tables_(secret_key.tables()), keys_(generate_sparse_keys(*tables_, secret_key.secret())) {}

ModulusRaiser::ModulusRaiser(std::shared_ptr<const Tables> tables, const rlwe::KeySource& read)
    : tables_(std::move(tables)), keys_(narrow_base(*tables_), tables_->gadgets()[0], read) {}

// Let c be x rescaled to the modulus t, and read as integers. Then t * (c / t)(s) = c(s) modulo any
// Q. So c / t encrypts c(s) mod t, and its noise is that of a rounding under the sparse secret,
// which is below that of a fresh ciphertext.
Ciphertext ModulusRaiser::raise(const Ciphertext& x) const {
  check_same_secret(x, *tables_->key_id());
  const State state = tables_->model().raised();
  LazyParts rounded = rlwe::rescale_to_integers(keys_.to_sparse(x.parts), state.t);
  return {keys_.from_sparse(scale(std::move(rounded), Ratio({}, {state.t}))), state,
          tables_->key_id()};
}

}  // namespace cyclotome::exact
