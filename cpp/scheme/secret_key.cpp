#include "scheme/secret_key.hpp"

#include "arith/big.hpp"
#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "random/samplers.hpp"

namespace cyclotome {
namespace {

// The exact lift's doubles only add up fractions y_i / q_i, so they suffice for primes and t of any
// size, as in KPZ, section 3.3. BEHZ need no doubles: they correct a fast conversion modulo gamma.
Lifter decryption_lifter(const Parameters& parameters) {
  if (parameters.options.multiplication != Multiplication::kBehz) return Lift::exact;
  // A prime that does not divide t, and is 3 modulo 4, so no transform prime. It costs k / gamma of
  // the noise limit (BEHZ, Theorem 1), which is well within the limit's margin.
  u64 gamma = (u64{1} << 40) - 1;
  while (parameters.t() % gamma == 0 || !is_prime(gamma)) gamma -= 4;
  return [gamma](const LazyParts& parts, const Base& base) {
    return Lift::montgomery(parts, base, gamma);
  };
}

Row draw_secret(const Instance& instance) {
  Stream stream = instance.stream();
  return sample_ternary(stream, instance.q().n());
}

}  // namespace

SecretKey::SecretKey(const Parameters& parameters, std::optional<Seed> insecure_seed)
    : SecretKey(std::make_shared<const Instance>(parameters, insecure_seed)) {}

SecretKey::SecretKey(const std::shared_ptr<const Instance>& instance)
    : SecretKey(instance, draw_secret(*instance)) {}

SecretKey::SecretKey(const std::shared_ptr<const Instance>& instance, Row coefficients)
    : instance_(instance),
      secret_(instance->q() | instance->p(), std::move(coefficients)),
      lifter_(decryption_lifter(instance->model().parameters())) {}

SecretKey SecretKey::under(const Parameters& parameters, std::optional<Seed> insecure_seed) const {
  const Owner& owner = *instance_->owner();
  require(parameters.ring.m == owner.parameters.ring.m, "a secret stays in its ring");
  return {std::make_shared<const Instance>(parameters, insecure_seed, owner.fingerprint),
          secret_.copy_coefficients()};
}

Ciphertext SecretKey::encrypt(const Plaintext& message) const {
  Stream stream = instance_->stream();
  const Seed seed = stream.seed();
  Ciphertext x = instance_->seal(secret_.encrypt_zero(seed, stream), message,
                                 instance_->model().fresh_secret());
  x.seed = seed;
  return x;
}

LazyParts SecretKey::scaled_phase(const Ciphertext& x) const {
  check_owner(x, *instance_->owner());
  return [&](const Prime& prime) {
    return LazyRows{Ratio({x.state.t}, {}) * secret_.phase(x.parts, prime)};
  };
}

// m = [t * c(s)]_Q / f modulo t: one base extension, from Q to t.
Row SecretKey::decrypt(const Ciphertext& x, Layout layout, bool centred) const {
  const Modulus t(x.state.t);
  RowSum sum = lifter_(scaled_phase(x), x.base())[0].modulo(t);
  sum *= t.inverse(x.state.factor);
  Row coefficients(x.base().n(), Secrecy::kSecret);
  sum.write(coefficients.data());

  Row values = instance_->encoder().decode(std::move(coefficients), layout);
  if (centred) {
    for (u64& value : values.words()) value = static_cast<u64>(t.centre(value));
  }
  return values;
}

double SecretKey::noise(const Ciphertext& x) const {
  const Base& base = x.base();
  const LazyParts phase = scaled_phase(x);
  std::vector<SharedRow> rows(base.size());
  for (size_t i = 0; i < base.size(); ++i) rows[i] = phase(base[i])[0].compute(Form::kCoefficients);
  return log2_largest_quotient(base.values(), rows, x.state.t);
}

}  // namespace cyclotome
