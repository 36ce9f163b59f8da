#include "io/exact_records.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/errors.hpp"
#include "exact/encryptor.hpp"
#include "io/exact_checks.hpp"

namespace cyclotome::exact {
namespace {

enum Flag : std::uint8_t {
  kMultiplied = 1,
  kOffSchedule = 2,
  kSeeded = 4,
  kHasFloods = 8,
  kAllFlags = 15
};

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
                 (x.seed ? kSeeded : 0) | (state.has_floods ? kHasFloods : 0),
             8);
  Row present(tables.q().size());
  for (size_t i = 0; i < present.size(); ++i) present[i] = tables.model().primes(state)[i] ? 1 : 0;
  record.add(share(std::move(present)), 1);
  sink(record);
  write_parts(x.parts, x.seed, sink);
}

Ciphertext read_ciphertext(const Context& context, const Source& source) {
  const Tables& tables = *context.tables;
  const Base& q = tables.q();
  ByteReader in = open_state(source, tables.key_id()->fingerprint);
  State state{};
  state.t = in.word();
  state.factor = in.word();
  state.bound = std::bit_cast<double>(in.word());
  state.level = in.word(16);
  state.parts = in.word(8);
  const u64 flags = in.word(8);
  state.multiplied = (flags & kMultiplied) != 0;
  state.off_schedule = (flags & kOffSchedule) != 0;
  state.has_floods = (flags & kHasFloods) != 0;
  const bool seeded = (flags & kSeeded) != 0;
  if (flags > kAllFlags || (seeded && state.parts != 2)) throw FormatError("its flags are unknown");

  std::vector<u64> present(q.size());
  in.expect(packed_size(q.size(), 1));
  in.read(present, 1, 2);
  PrimeSet primes;
  for (size_t i = 0; i < q.size(); ++i) primes[i] = present[i] == 1;
  state = validate_loaded(state, primes, tables.model());
  auto [parts, seed] = read_parts(source, tables.base(state), state.parts, seeded);
  return {std::move(parts), state, tables.key_id(), seed};
}

void write_context(const Context& context, const Sink& sink) {
  write_keys(context.keys, context.tables->key_id()->parameters.options.sharing, sink);
}

Context read_context(const Parameters& parameters, const Fingerprint& fingerprint,
                     const rlwe::Exponents& automorphisms, const Source& source,
                     const Deferral& defer) {
  auto [tables, keys] = read_keys<Tables>(parameters, fingerprint, automorphisms, source, defer);
  return {std::move(tables), std::move(keys)};
}

void write_sparse_keys(const ModulusRaiser& raiser, const Sink& sink) {
  raiser.keys().for_each_key(key_writer(sink));
}

ModulusRaiser read_sparse_keys(const Context& context, const Source& source) {
  return {context.tables, key_reader(source)};
}

void write_secret_key(const SecretKey& key, const Sink& sink) { write_secret(key.secret(), sink); }

SecretKey read_secret_key(const Context& context, const Source& source) {
  SecretKey key(context.tables, read_secret(source, context.tables->q().n()));
  expect_pair(context.keys.public_key(), key.secret());
  return key;
}

}  // namespace cyclotome::exact
