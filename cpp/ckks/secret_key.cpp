#include "ckks/secret_key.hpp"

#include <algorithm>
#include <bit>

#include "ckks/encoding/decoder.hpp"
#include "ckks/noise/guard.hpp"
#include "scheme/key_generation.hpp"

namespace cyclotome::ckks {
namespace {

// The PRF's key is derived from the secret, whose coefficients take two bits each.
Prf make_prf(const Row& ternary) {
  constexpr size_t kPerWord = 32;
  Row packed((ternary.size() + kPerWord - 1) / kPerWord, Secrecy::kSecret);
  std::ranges::fill(packed.words(), 0);
  for (size_t i = 0; i < ternary.size(); ++i) {
    packed[i / kPerWord] |= (ternary[i] + 1) << (2 * (i % kPerWord));
  }
  return {packed.words(), ternary.size()};
}

}  // namespace

SecretKey::SecretKey(const Parameters& parameters, std::optional<Seed> insecure_seed)
    : SecretKey(std::make_shared<const Tables>(parameters, insecure_seed)) {}

SecretKey::SecretKey(const std::shared_ptr<const Tables>& tables)
    : SecretKey(tables, draw_secret(*tables)) {}

SecretKey::SecretKey(const std::shared_ptr<const Tables>& tables, Row coefficients)
    : tables_(tables),
      secret_(tables->q() | tables->p(), std::move(coefficients)),
      prf_(make_prf(secret_.coefficients())) {}

Context SecretKey::make_context(const rlwe::Exponents& automorphisms, const Tick& tick) const {
  return {tables_, std::make_shared<const rlwe::KeyStore>(generate_keys(
                       *tables_, secret_, tables_->public_base(), automorphisms, tick))};
}

Ciphertext SecretKey::encrypt(const Plaintext& message) const {
  const NoiseModel& model = tables_->model();
  check_fits(message, model.parameters());
  const State state =
      checked(model, model.fresh_secret(message.magnitude(), message.is_real()), "encryption");
  Stream stream = tables_->entropy().stream();
  const Seed seed = stream.seed();
  Ciphertext x = tables_->finish(
      add(secret_.encrypt_zero(seed, stream), message.message(model.scale(state.stage))), state);
  x.seed = seed;
  return x;
}

// The PRF takes every argument of the decoding. If two decryptions that differ in any of them
// shared their noise, that could be subtracted.
Row SecretKey::decrypt(const Ciphertext& x) const {
  const Base base = tables_->needed_primes(x);
  const DoubleDouble scale = tables_->model().scale(x.state.stage);
  const DecryptionBounds bounds = tables_->model().decryption(x.state);

  std::vector<u64> words = base.values();
  for (const double real : {scale.high, scale.low, bounds.deviation}) {
    words.push_back(std::bit_cast<u64>(real));
  }
  words.push_back(static_cast<u64>(bounds.precision));
  words.push_back(static_cast<u64>(x.state.is_real));
  std::vector<SharedRow> rows;
  for (const Poly& part : x.parts) {
    for (size_t i = 0; i < base.size(); ++i) rows.push_back(part.row(base[i]));
  }
  Stream noise = prf_.stream(words, rows);
  return decode({secret_.phase(x.parts), base}, scale, bounds, x.state.is_real, noise);
}

Row SecretKey::raw_slots(const Ciphertext& x) const {
  const Base base = tables_->needed_primes(x);
  return decode_raw({secret_.phase(x.parts), base}, tables_->model().scale(x.state.stage));
}

}  // namespace cyclotome::ckks
