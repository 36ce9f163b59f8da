#include "exact/secret_key.hpp"

#include "arith/primes.hpp"
#include "exact/encryptor.hpp"
#include "scheme/key_generation.hpp"

namespace cyclotome::exact {
namespace {

// The exact lift's doubles only add up fractions y_i / q_i, so they suffice for primes and t of any
// size, as in KPZ, section 3.3. BEHZ need no doubles: they correct a fast conversion modulo gamma.
Lifter decryption_lifter(const Parameters& parameters) {
  if (parameters.options.bfv.multiplication != Multiplication::kBehz) return Lift::exact;
  // gamma is a prime that does not divide t. It is 3 modulo 4, and so not in Q. It costs a fraction
  // k / gamma of the noise limit (BEHZ, Theorem 1), which is well within the limit's margin.
  u64 gamma = (u64{1} << 40) - 1;
  while (parameters.t() % gamma == 0 || !is_prime(gamma)) gamma -= 4;
  return [gamma](const LazyParts& parts, const Base& base) {
    return Lift::montgomery(parts, base, gamma);
  };
}

}  // namespace

SecretKey::SecretKey(const Parameters& parameters, std::optional<Seed> insecure_seed)
    : SecretKey(std::make_shared<const Tables>(parameters, insecure_seed)) {}

SecretKey::SecretKey(const std::shared_ptr<const Tables>& tables)
    : SecretKey(tables, draw_secret(*tables)) {}

SecretKey::SecretKey(const std::shared_ptr<const Tables>& tables, Row coefficients)
    : tables_(tables),
      secret_(tables->q() | tables->p(), std::move(coefficients)),
      lifter_(decryption_lifter(tables->model().parameters())) {}

Context SecretKey::make_context(const std::vector<u64>& automorphisms, const Tick& tick) const {
  rlwe::Exponents held(std::in_place);
  for (const u64 k : automorphisms) held->emplace(k, rlwe::Uniform::kHeld);
  return make_context(held, tick);
}

Context SecretKey::make_context(const rlwe::Exponents& automorphisms, const Tick& tick) const {
  return {tables_, generate_keys(*tables_, secret_, tables_->public_base(), automorphisms, tick)};
}

Ciphertext SecretKey::encrypt(const Plaintext& message) const {
  Stream stream = tables_->entropy().stream();
  const Seed seed = stream.seed();
  Ciphertext x = add_message(*tables_, secret_.encrypt_zero(seed, stream), message,
                             tables_->model().fresh_secret());
  x.seed = seed;
  return x;
}

LazyParts SecretKey::scaled_phase(const Ciphertext& x) const {
  check_key_id(x, *tables_->key_id());
  return scale(secret_.phase(x.parts), Ratio({x.state.t}, {}));
}

// m = [t * c(s)]_Q / f modulo t: one base extension, from Q to t.
Row SecretKey::decrypt(const Ciphertext& x, Domain domain, bool centred) const {
  const Modulus t(x.state.t);
  RowSum sum = lifter_(scaled_phase(x), x.base())[0].modulo(t);
  sum *= t.inverse(x.state.factor);
  Row coefficients(x.base().n(), Secrecy::kSecret);
  sum.write(coefficients.data());

  Row values = tables_->encoder().decode(std::move(coefficients), domain);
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

}  // namespace cyclotome::exact
