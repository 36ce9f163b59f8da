#include "io/exact_records.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/errors.hpp"
#include "exact/encryptor.hpp"
#include "io/exact_checks.hpp"

namespace cyclotome::exact {
namespace {

constexpr size_t kSecretBits = 2;
constexpr size_t kMaxStateBytes = 60 + packed_size(kMaxPrimes, 1);
enum Flag : std::uint8_t { kMultiplied = 1, kOffSchedule = 2, kSeeded = 4, kAllFlags = 7 };

}  // namespace

void write_ciphertext(const Context& context, const Ciphertext& given, const Sink& sink) {
  const Tables& tables = *context.tables;
  const Ciphertext x = Encryptor(context).hide_trivial(given);
  const State& state = x.state;
  Record record;
  record.add(x.key_id->fingerprint);
  record.add(state.t);
  record.add(state.factor);
  record.add(std::bit_cast<u64>(state.bound));
  record.add(state.level, 16);
  record.add(state.parts, 8);
  record.add((state.multiplied ? kMultiplied : 0) | (state.off_schedule ? kOffSchedule : 0) |
                 (x.seed ? kSeeded : 0),
             8);
  Row present(tables.q().size());
  for (size_t i = 0; i < present.size(); ++i) present[i] = tables.model().primes(state)[i] ? 1 : 0;
  record.add(share(std::move(present)), 1);
  sink(std::exchange(record, {}));

  if (x.seed) record.add(*x.seed);
  for (const Poly& part : std::span(x.parts).first(x.seed ? 1 : state.parts)) record.add(part);
  sink(record);
}

Ciphertext read_ciphertext(const Context& context, const Source& source) {
  const Tables& tables = *context.tables;
  const Base& q = tables.q();
  ByteReader in(source(kMaxStateBytes));
  if (read_seed(in) != tables.key_id()->fingerprint) {
    throw KeyMismatchError(
        "This ciphertext was stored under another key pair. Load it with its own context.");
  }
  State state{};
  state.t = in.word();
  state.factor = in.word();
  state.bound = std::bit_cast<double>(in.word());
  state.level = in.word(16);
  state.parts = in.word(8);
  const u64 flags = in.word(8);
  state.multiplied = (flags & kMultiplied) != 0;
  state.off_schedule = (flags & kOffSchedule) != 0;
  const bool seeded = (flags & kSeeded) != 0;
  if (flags > kAllFlags || (seeded && state.parts != 2)) throw FormatError("its flags are unknown");

  std::vector<u64> present(q.size());
  in.expect(packed_size(q.size(), 1));
  in.read(present, 1, 2);
  PrimeSet primes;
  for (size_t i = 0; i < q.size(); ++i) primes[i] = present[i] == 1;
  state = validate_loaded(state, primes, tables.model());

  const Base base = tables.base(state);
  if (seeded) {
    const rlwe::SeededPair pair = read_seeded(open_seeded(source, q.n(), base.values()), base);
    return {pair.parts(), state, tables.key_id(), pair.seed};
  }
  in = open_record(source, state.parts * poly_size(q.n(), base.values()));
  std::vector<Poly> parts;
  while (parts.size() < state.parts) parts.push_back(read_poly(in, base));
  return {std::move(parts), state, tables.key_id()};
}

void write_context(const Context& context, const Sink& sink) {
  write_seeded(context.keys.public_key().seeded(), sink);
  context.keys.for_each_key(key_writer(sink));
}

Context read_context(const Parameters& parameters, const Fingerprint& fingerprint,
                     const rlwe::Exponents& automorphisms, const Source& source,
                     const Deferral& defer) {
  // The ring's tables are built only once the data has shown that it is as large as it claims.
  const ByteReader in = open_seeded(source, parameters.ring.n, parameters.public_primes());
  const auto tables = std::make_shared<const Tables>(parameters, std::nullopt, fingerprint);
  rlwe::PublicKey public_key(read_seeded(in, tables->public_base()));
  return {tables,
          {std::move(public_key), tables->gadgets(), automorphisms, key_reader(source),
           key_deferrer(defer)}};
}

void write_sparse_keys(const ModulusRaiser& raiser, const Sink& sink) {
  raiser.keys().for_each_key(key_writer(sink));
}

ModulusRaiser read_sparse_keys(const Context& context, const Source& source) {
  return {context.tables, key_reader(source)};
}

void write_secret_key(const SecretKey& key, const Sink& sink) {
  Row shifted = key.secret().coefficients().copy();
  for (u64& word : shifted.words()) ++word;
  Record record;
  record.add(share(std::move(shifted)), kSecretBits);
  sink(record);
}

SecretKey read_secret_key(const Context& context, const Source& source) {
  Row coefficients(context.tables->q().n(), Secrecy::kSecret);
  open_record(source, packed_size(coefficients.size(), kSecretBits))
      .read(coefficients.words(), kSecretBits, 3);
  for (u64& word : coefficients.words()) --word;
  SecretKey key(context.tables, std::move(coefficients));
  if (!context.keys.public_key().belongs_to(key.secret())) {
    throw FormatError("its secret does not belong to the public key");
  }
  return key;
}

}  // namespace cyclotome::exact
