#include "scheme/sparse_keys.hpp"

#include <algorithm>
#include <cmath>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "random/samplers.hpp"

namespace cyclotome {
namespace {

size_t sparse_weight(size_t n) { return std::min<size_t>(64, n / 2); }

// The largest primes of 49 and of 50 bits.
std::vector<u64> narrow_primes(const RingShape& ring) {
  std::vector<u64> primes;
  for (const int bits : {49, 50}) {
    const auto prime = largest_prime(u64{1} << (bits - 1), u64{1} << bits, ring.prime_step);
    if (!prime) throw ParameterError(text("m=", ring.m, " has no prime of ", bits, " bits."));
    primes.push_back(*prime);
  }
  return primes;
}

// round(t * x / q), centred, for coefficients modulo one prime q.
Lift rounded(const Poly& x, u64 t) {
  const Prime& q = x.base()[0];
  const Modulus modulus(t);
  Row row(x.base().n());
  std::ranges::transform(x.row(q)->words(), row.data(), [&](u64 word) {
    const auto quotient = static_cast<u64>(((u128{word} * t) + (q.value() / 2)) / q.value());
    return static_cast<u64>(modulus.centre(modulus.reduce(quotient)));
  });
  return {row, t};
}

}  // namespace

// Each coefficient is a sum of many independent terms, and is taken to have a Gaussian's tails.
double raising_error(const RingShape& ring, u64 t) {
  const std::vector<u64> primes = narrow_primes(ring);
  const auto n = static_cast<double>(ring.n);
  const auto q = static_cast<double>(primes[0]);
  const double sparse = 1 + static_cast<double>(sparse_weight(ring.n));
  const double dense = 1 + (2 * n / 3);
  const double key = std::pow(ring.error_deviation * q / static_cast<double>(primes[1]), 2);
  const double terms = sparse + (std::pow(static_cast<double>(t) / q, 2) * (dense + key + sparse));
  const double variance = static_cast<double>(ring.spread) * terms / 12;
  return std::sqrt(2 * variance * std::log(2 * n * 0x1p40));
}

SparseKeys::SparseKeys(std::shared_ptr<const Instance> instance)
    : instance_(std::move(instance)),
      narrow_(instance_->q().sibling(narrow_primes(instance_->q().ring().shape()))),
      gadget_(narrow_.slice(0, 1), narrow_.slice(1, 1), {}) {}

SparseKeys::SparseKeys(const SecretKey& secret_key) : SparseKeys(secret_key.instance()) {
  Stream stream = instance_->stream();
  const size_t n = narrow_.n();
  const rlwe::Secret sparse(instance_->q() | narrow_, sample_sparse(stream, n, sparse_weight(n)));
  const rlwe::Secret dense(narrow_, secret_key.secret().copy_coefficients());
  const auto rows_of = [](const rlwe::Secret& secret) {
    return [&secret](const Prime& prime) { return secret.poly().row(prime); };
  };
  to_sparse_ = gadget_.make_key(rows_of(dense), sparse.poly(), stream, {});
  from_sparse_ =
      instance_->gadgets()[0].make_key(rows_of(sparse), secret_key.secret().poly(), stream, {});
}

SparseKeys::SparseKeys(std::shared_ptr<const Instance> instance, const KeyReader& read)
    : SparseKeys(std::move(instance)) {
  to_sparse_ = read(gadget_);
  from_sparse_ = read(instance_->gadgets()[0]);
}

void SparseKeys::for_each_key(const KeyVisitor& visit) const {
  visit(gadget_, to_sparse_);
  visit(instance_->gadgets()[0], from_sparse_);
}

// With the rounded parts c, t * (c / t)(s) is c(s) over the integers. So c / t is a ciphertext of
// c(s) modulo t, under any modulus, whose noise is that of a rounding.
Ciphertext SparseKeys::raise(const Ciphertext& x) const {
  check_same_secret(x, *instance_->owner());
  const Base narrow = narrow_.slice(0, 1);
  const std::vector<Poly> dense = compute(rescale(lazy(x.parts), x.base(), narrow), narrow);
  const std::vector<Poly> sparse =
      rlwe::switch_secret(gadget_, to_sparse_, dense, Form::kCoefficients);

  const State state = instance_->model().raised();
  const auto widened = [&, body = rounded(sparse[0], state.t), mask = rounded(sparse[1], state.t)](
                           const Prime& prime) { return LazyRows{body.at(prime), mask.at(prime)}; };
  const std::vector<Poly> wide = compute(scale(widened, Ratio({}, {state.t})), instance_->q());
  return {rlwe::switch_secret(instance_->gadgets()[0], from_sparse_, wide, Form::kEvaluations),
          state, instance_->owner()};
}

}  // namespace cyclotome
