#include "scheme/instance.hpp"

#include <algorithm>
#include <cmath>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/power_of_two.hpp"
#include "scheme/prime_supply.hpp"

namespace cyclotome {
namespace {

// BFV's auxiliary primes: as few as match Q, and then as small as that allows. No key lives on
// them, so they do not count against the security limit.
std::vector<u64> auxiliary_primes(const Parameters& parameters) {
  if (parameters.options.scheme != Scheme::kBfv) return {};
  std::vector<u64> avoided = parameters.chain.q;
  avoided.push_back(parameters.t());
  PrimeSupply supply(parameters.ring, std::move(avoided));
  const double log_q = log2_product(parameters.chain.q);
  const double least_log = log_q - (kAuxiliarySlack / 2);
  const double bits = std::ceil(least_log / std::ceil(least_log / kMostFastPrimeBits));
  std::vector<u64> primes;
  while (log2_product(primes) < least_log) {
    primes.push_back(supply.take_at_least(std::max(static_cast<int>(bits), 47)));
  }
  return primes;
}

Poly constant_one(const Base& base) {
  Row ones(base.n());
  std::ranges::fill(ones.words(), 1);
  return {base, std::vector(base.size(), share(std::move(ones)))};
}

}  // namespace

Instance::Instance(const Parameters& parameters, std::optional<Seed> insecure_seed)
    : model_(parameters),
      ring_(power_of_two_ring(parameters.ring.n)),
      q_(ring_, parameters.chain.q),
      p_(ring_, parameters.p),
      auxiliary_(ring_, auxiliary_primes(parameters)),
      gadget_(q_, p_, parameters.digits),
      one_(constant_one(q_)),
      entropy_(insecure_seed),
      fingerprint_(entropy_.stream().seed()) {
  if (has_slots(parameters.ring, parameters.t())) slots_.emplace(*ring_, Modulus(parameters.t()));
}

Base Instance::base(const PrimeSet& primes) const {
  return q_.where([&](size_t i) { return primes[i]; });
}

Base Instance::auxiliary(const PrimeSet& primes) const {
  double missing = model_.log_q(primes) - kAuxiliarySlack;
  return auxiliary_.where([&](size_t i) {
    const bool needed = missing > 0;
    missing -= std::log2(static_cast<double>(auxiliary_[i].value()));
    return needed;
  });
}

const SlotEncoder& Instance::slots() const {
  if (slots_) return *slots_;
  const u64 t = model_.parameters().t();
  const u64 m = ring_->shape().m;
  u64 suggestion = (std::min(t, (u64{1} << Modulus::kMostBits) - (u64{1} << 32)) / m * m) + 1;
  while (!has_slots(ring_->shape(), suggestion)) suggestion += m;
  throw EncodingError(text("t=", t, " gives no slots at n=", ring_->n(), ": they need a prime t ≡ ",
                           "1 mod 2n, such as t=", suggestion, " (see cy.batching_prime). To keep ",
                           "this t, use encrypt_coefficients."));
}

std::unique_ptr<Plaintext> Instance::encode(std::span<const i64> values, Layout layout) const {
  const size_t n = ring_->n();
  if (values.size() > n) {
    throw EncodingError(text(values.size(), " values do not fit one ciphertext, which holds ", n,
                             ". ctx.encrypt takes an array of any size."));
  }
  const Modulus t(model_.parameters().t());
  Row row(n);
  std::ranges::transform(values, row.data(), [t](i64 value) { return t.reduce_signed(value); });
  std::ranges::fill(row.words().subspan(values.size()), 0);
  if (layout == Layout::kSlots) row = slots().encode(row);
  return std::make_unique<Plaintext>(std::move(row), t);
}

Row Instance::decode(Row coefficients, Layout layout) const {
  if (layout == Layout::kSlots) return slots().decode(std::move(coefficients));
  return coefficients;
}

void Instance::check_fits(const Plaintext& plaintext) const {
  const u64 t = model_.parameters().t();
  if (plaintext.n() == ring_->n() && plaintext.t() == t) return;
  throw KeyMismatchError(text("This plaintext was encoded for t=", plaintext.t(),
                              " and n=", plaintext.n(), ", but the ciphertext has t=", t,
                              " and n=", ring_->n(), ". Encode it with the ciphertext's context."));
}

// [f * m]_t / t modulo Q. With BFV's factor that is round(Q * m / t) (KPZ, Remark 3.1).
Ciphertext Instance::seal(LazyParts zero, const Plaintext& message, const State& state) const {
  check_fits(message);
  const auto encoded = [lift = message.lift(state.factor), t = state.t](const Prime& prime) {
    return LazyRows{Ratio({}, {t}) * lift.at(prime)};
  };
  return {compute(add(std::move(zero), encoded), q_), state, fingerprint_};
}

}  // namespace cyclotome
