#include "exact/modulus_raiser.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/errors.hpp"
#include "rlwe/operations.hpp"
#include "scheme/sparse_secret.hpp"

namespace cyclotome::exact {

// The roundings of c1 are taken to be independent and uniform. That of c0 is not independent, since
// it makes the total an integer, so it counts with its largest size. See bootstrapping.md in
// docs/internals for the two tail bounds.
RaisingError raising_error(const RingShape& ring, u64 t, size_t weight) {
  require(weight >= 1 && weight <= ring.n, "a sparse secret has from 1 to n coefficients");
  const std::vector<u64> primes = narrow_primes(ring);
  const auto n = static_cast<double>(ring.n);
  const auto q = static_cast<double>(primes[0]);
  const auto h = static_cast<double>(weight);
  const double term_variance = static_cast<double>(ring.spread) / 12;
  // The terms of the drop and of the key switch before the rounding, which scales them by t / q.
  const double dense = 1 + (2 * n / 3);
  const double key = std::pow(ring.error_deviation * q / static_cast<double>(primes[1]), 2);
  const double earlier = std::pow(static_cast<double>(t) / q, 2) * (dense + key + h + 1);

  // Each of two bounds may fail on either side, at each coefficient.
  const double log_risk = -std::log(4 * n) - (128 * std::numbers::ln2);
  const auto gaussian_tail = [&](double terms) {
    return std::sqrt(-2 * log_risk * term_variance * terms);
  };
  double bound = gaussian_tail(h + earlier);
  if (ring.spread == 1) {
    // The sum of h uniform terms is within g of its largest value with a probability below g^h /
    // h!.
    double log_factorial = 0;
    for (size_t i = 2; i <= weight; ++i) log_factorial += std::log(static_cast<double>(i));
    bound = std::min(bound,
                     (h / 2) - std::exp((log_risk + log_factorial) / h) + gaussian_tail(earlier));
  }
  return {std::sqrt(term_variance * (h + 1 + earlier)), bound + 0.5};
}

ModulusRaiser::ModulusRaiser(const SecretKey& secret_key, size_t weight)
    : tables_(secret_key.tables()),
      keys_(generate_sparse_keys(*tables_, secret_key.secret(), weight)) {}

ModulusRaiser::ModulusRaiser(std::shared_ptr<const Tables> tables, const rlwe::KeySource& read)
    : tables_(std::move(tables)), keys_(load_sparse_keys(*tables_, read)) {}

// Let c be x rescaled to the modulus t, and read as integers. Then t * (c / t)(s) = c(s) modulo any
// Q. So c / t encrypts c(s) mod t, and its noise is that of a rounding under the sparse secret,
// which is below that of a fresh ciphertext.
Ciphertext ModulusRaiser::raise(const Ciphertext& x) const {
  rlwe::check_same_secret(*x.key_id, *tables_->key_id());
  const State state = tables_->model().raised();
  LazyParts rounded = rlwe::rescale_to_integers(keys_.to_sparse(x.parts), state.t);
  return {keys_.from_sparse(scale(std::move(rounded), Ratio({}, {state.t}))), state,
          tables_->key_id()};
}

}  // namespace cyclotome::exact
