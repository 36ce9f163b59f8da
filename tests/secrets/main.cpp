// Run under valgrind. Secrets are marked as undefined memory, so that memcheck reports each branch
// and each address that depends on them. It does not see a division by or of a secret.
#include <valgrind/memcheck.h>

#include <algorithm>
#include <bit>
#include <iostream>
#include <set>
#include <string>

#include "exact/evaluator.hpp"
#include "exact/search/selection.hpp"
#include "exact/secret_key.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"

namespace cyclotome::exact {
namespace {

constexpr size_t kDegree = 1024;  // the least whose rows are pooled
const Seed kPublicSeed = {1, 2, 3, 4};

void taint(std::span<const u64> words) {
  VALGRIND_MAKE_MEM_UNDEFINED(words.data(), words.size_bytes());
}

bool is_tainted(const Row& row) {
  u64 undefined_bits = 0;
  return VALGRIND_GET_VBITS(row.data(), &undefined_bits, sizeof(u64)) == 1 && undefined_bits != 0;
}

Stream secret_stream() {
  const Seed key = {5, 6, 7, 8};
  taint(key);
  return {key, 0};
}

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

// The result must depend on the secret, or the work was not on one.
bool check(const std::string& what, const std::function<bool()>& work) {
  const auto before = VALGRIND_COUNT_ERRORS;
  const bool passed = work() && VALGRIND_COUNT_ERRORS == before;
  std::cout << kernels::active().name << ", " << what << (passed ? ": passed\n" : ": FAILED\n");
  return passed;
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

  Row coefficients(honest.tables()->q().n(), Secrecy::kSecret);
  std::ranges::copy(honest.secret().coefficients().words(), coefficients.data());
  taint(coefficients.words());
  const SecretKey key(honest.tables(), std::move(coefficients));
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

bool pool_is_tainted(size_t words) {
  std::vector<Row> rows;
  while (rows.size() < 1000) rows.emplace_back(words);
  const bool tainted = std::ranges::any_of(rows, is_tainted);
  for (Row& row : rows) wipe(row.data(), words * sizeof(u64));
  return tainted;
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

// 1953 = 9 * 7 * 31 takes matrices and Rader's method, on rows with a ragged end. The prime
// 1031 takes Bluestein's, and 4352 = 256 * 17 has negacyclic lines.
bool all_pass() {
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

}  // namespace
}  // namespace cyclotome::exact

int main() { return cyclotome::exact::all_pass() ? 0 : 1; }
