#include "ckks/modulus_raiser.hpp"

#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "scheme/sparse_secret.hpp"

namespace cyclotome::ckks {
namespace {

// Checks that x can move to these tables, and returns its state there.
State arrival(const Tables& tables, const Ciphertext& x) {
  rlwe::check_same_secret(*x.key_id, *tables.key_id());
  require(x.parts.size() == 2, "a ciphertext changes its parameters in two parts");
  return tables.model().completed({0, 2, false, kMaxBound, kMaxBound});
}

}  // namespace

Ciphertext switch_parameters(const Tables& tables, const Ciphertext& x) {
  const State state = arrival(tables, x);
  return tables.finish(rescale(lazy(x.parts), x.base(), tables.base(state)), state);
}

Raising raising(const RingShape& ring) {
  const std::vector<u64> primes = narrow_primes(ring);
  const auto norm = make_norm(NormKind::kCanonical, ring);
  const double log_q = log2_of(primes[0]);
  const double key_switch = norm->key_switch(std::array{log_q}, log2_of(primes[1]));
  return {primes[0], std::exp2(log_sum(norm->rounding(2), key_switch) - log_q)};
}

ModulusRaiser::ModulusRaiser(const SecretKey& secret_key, size_t weight)
    : tables_(secret_key.tables()),
      keys_(generate_sparse_keys(*tables_, secret_key.secret(), weight)) {}

ModulusRaiser::ModulusRaiser(std::shared_ptr<const Tables> tables, const rlwe::KeySource& read)
    : tables_(std::move(tables)), keys_(load_sparse_keys(*tables_, read)) {}

Ciphertext ModulusRaiser::raise(const Ciphertext& x, i64 multiplier) const {
  const State state = arrival(*tables_, x);
  const std::vector<Poly> sparse = keys_.to_sparse(x.parts);
  LazyParts raised = scale(extend(lazy(sparse), sparse[0].base(), tables_->q()), multiplier);
  return {keys_.from_sparse(raised), state, tables_->key_id()};
}

}  // namespace cyclotome::ckks
