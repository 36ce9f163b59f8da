// CKKS, on doubles and on double-doubles, with coefficients of one limb and of several.
#include "checks.hpp"
#include "ckks/encoding/encoder.hpp"
#include "ckks/evaluator.hpp"
#include "ckks/search/selection.hpp"
#include "ckks/secret_key.hpp"

namespace cyclotome::testing {
namespace {

ckks::Parameters parameters_for(double tolerance, i64 spare_bits) {
  ckks::Options options;
  options.depth = 2;
  options.tolerance = tolerance;
  options.spare_bits = spare_bits;
  options.n = kDegree;
  options.moduli.security.reset();
  return ckks::choose_parameters(options);
}

// The encoder's check of the values is not in constant time, so this goes around it.
bool encodes(const ckks::Parameters& parameters) {
  const ckks::SecretKey key(parameters, kPublicSeed);
  return std::ranges::all_of(std::array<size_t, 2>{4, kDegree / 2}, [&](size_t period) {
    Row slots(period, Secrecy::kSecret);
    std::ranges::fill(slots.reals(), 0.5);
    taint(slots.words());
    const SharedRow part = share(std::move(slots));
    const ckks::Ciphertext x = key.encrypt(ckks::Plaintext(kDegree, part, part, 1));
    return is_tainted(*x.parts[0].row(x.base()[0]));
  });
}

bool decrypts(const ckks::Parameters& parameters) {
  const ckks::SecretKey honest(parameters, kPublicSeed);
  const ckks::Context context = honest.make_context(rlwe::Exponents(std::in_place));
  const ckks::Evaluator evaluator(context);
  const ckks::Encoder encoder(kDegree);
  const ckks::Ciphertext x = evaluator.encrypt(*encoder.encode(std::array{0.5}, 1));
  const ckks::Ciphertext z =
      evaluator.encrypt(*encoder.encode(std::array{std::complex(0.5, 0.5)}, 1));
  const ckks::SecretKey key(honest.tables(), tainted_copy(honest.secret()));
  return std::ranges::all_of(std::array{x, z, evaluator.tensor(std::array{&x}, std::array{&z})},
                             [&](const ckks::Ciphertext& y) { return is_tainted(key.decrypt(y)); });
}

// The rows of the PRF's keys, and of the noise for complex slots, have sizes of their own.
bool wipes(const ckks::Parameters& parameters) {
  constexpr std::array kSizes = {kDegree, kDegree + 6, 2 * kDegree};
  for (const size_t words : kSizes) taint(Row(words).words());
  return std::ranges::all_of(kSizes, pool_is_tainted) && decrypts(parameters) &&
         std::ranges::none_of(kSizes, pool_is_tainted);
}

}  // namespace

bool ckks_passes() {
  bool passed = true;
  for (const auto& [name, x] : {std::pair("CKKS on doubles", parameters_for(1e-3, 0)),
                                std::pair("CKKS on double-doubles", parameters_for(1e-9, 30))}) {
    passed &= check(std::string(name) + ", encoding", [&] { return encodes(x); });
    passed &= check(std::string(name) + ", decryption", [&] { return decrypts(x); });
    passed &= check(std::string(name) + ", wiping", [&] { return wipes(x); });
  }
  return passed;
}

}  // namespace cyclotome::testing
