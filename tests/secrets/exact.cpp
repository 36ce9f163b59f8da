// The samplers, the rings, BFV and BGV.
#include <algorithm>
#include <bit>
#include <set>
#include <string>

#include "checks.hpp"
#include "exact/evaluator.hpp"
#include "exact/search/selection.hpp"
#include "exact/secret_key.hpp"
#include "random/samplers.hpp"

namespace cyclotome::testing {
namespace {

using namespace exact;

Parameters parameters(Scheme scheme, Multiplication multiplication, i64 t, i64 bits,
                      i64 m = 2 * kDegree) {
  Options options;
  options.scheme = scheme;
  options.bfv.multiplication = multiplication;
  options.t = t;
  options.ring.m = m;
  options.moduli.security.reset();
  options.moduli.q_bits = std::vector<i64>(5, bits);
  return choose_parameters(options);
}

bool samples() {
  Stream stream = secret_stream();
  return std::ranges::all_of(std::array<size_t, 2>{100, kDegree}, [&](size_t count) {
    return is_tainted(sample_ternary(stream, count)) &&
           is_tainted(sample_gaussian(stream, count)) &&
           is_tainted(sample_sparse(stream, count, 50));
  });
}

bool encrypts(const Parameters& parameters) {
  const Tables tables(parameters, kPublicSeed);
  const Base& q = tables.q();
  Stream stream = secret_stream();
  const rlwe::Secret secret(q | tables.p(), stream);
  const Poly body = compute(secret.encrypt_zero(kPublicSeed, stream), tables.public_base())[0];
  const rlwe::PublicKey public_key({body, kPublicSeed});
  const LazyParts flooded =
      add(public_key.encrypt_zero(q, stream), rlwe::sample_flood(q.n(), 100, stream));
  return is_tainted(*compute(flooded, q)[1].row(q[0]));
}

bool decrypts(const Parameters& parameters) {
  const SecretKey honest(parameters, kPublicSeed);
  const Context context = honest.make_context();
  const Encoder& encoder = honest.tables()->encoder();
  const Domain domain = encoder.has_slots() ? Domain::kSlots : Domain::kCoefficients;
  const Ciphertext x = Encryptor(context).encrypt(*encoder.encode(std::array<i64, 1>{1}, domain));

  const SecretKey key(honest.tables(), tainted_copy(honest.secret()));
  return std::ranges::all_of(
      std::array{x, Evaluator(context).tensor(x, x), Evaluator(context).compact(x)}, [&](auto& y) {
        return is_tainted(key.decrypt(y, domain, true)) &&
               is_tainted(key.decrypt(y, domain, false));
      });
}

// What a ring does by itself: it shapes errors, and changes their basis.
bool shapes(const Parameters& parameters) {
  const auto ring = make_ring(parameters.ring.m);
  const Modulus t(parameters.t());
  Stream stream = secret_stream();
  Row error = ring->sample_error(stream);
  for (u64& word : error.words()) word = t.reduce_signed(static_cast<i64>(word));
  return is_tainted(ring->to_power_basis(ring->from_power_basis(std::move(error), t), t));
}

// Rows come back from the pool as they were left, and none may hold what depends on a secret. A
// general ring also has rows for all m roots or half of them, and for Bluestein's convolution.
bool wipes(const Parameters& parameters) {
  const size_t m = parameters.ring.m;
  const std::set<size_t> sizes = {ring_degree(m), m, m % 2 == 0 ? m / 2 : std::bit_ceil(2 * m)};
  for (const size_t words : sizes) taint(Row(words).words());
  return std::ranges::all_of(sizes, pool_is_tainted) && decrypts(parameters) && samples() &&
         shapes(parameters) && std::ranges::none_of(sizes, pool_is_tainted);
}

}  // namespace

// 1953 = 9 * 7 * 31 takes matrices and Rader's method, on rows with a ragged end. The prime
// 1031 takes Bluestein's, and 4352 = 256 * 17 has negacyclic lines.
bool exact_schemes_pass() {
  bool passed = check("sampling", samples);
  for (const Parameters& x : {parameters(Scheme::kBgv, Multiplication::kLeveled, 65537, 49),
                              parameters(Scheme::kBfv, Multiplication::kBehz, 65537, 45),
                              parameters(Scheme::kBfv, Multiplication::kLeveled, 1000, 60),
                              parameters(Scheme::kBgv, Multiplication::kLeveled, 1024, 50),
                              parameters(Scheme::kBgv, Multiplication::kLeveled, 2, 49, 1953),
                              parameters(Scheme::kBfv, Multiplication::kLeveled, 257, 45, 1031),
                              parameters(Scheme::kBfv, Multiplication::kBehz, 81, 50, 4352)}) {
    const std::string ring = " at m=" + std::to_string(x.ring.m);
    passed &= check("errors and bases" + ring, [&] { return shapes(x); });
    passed &= check("encryption" + ring, [&] { return encrypts(x); });
    passed &= check("decryption" + ring, [&] { return decrypts(x); });
    passed &= check("wiping" + ring, [&] { return wipes(x); });
  }
  return passed;
}

}  // namespace cyclotome::testing
