#include "io/ckks_records.hpp"

#include <bit>

#include "base/errors.hpp"
#include "ckks/evaluator.hpp"

namespace cyclotome::ckks {
namespace {

constexpr size_t kStateBytes = 20;  // after the fingerprint
enum Flag : std::uint8_t {
  kReal = 1,
  kSeeded = 4,
  kHasFloods = 8,
  kAllFlags = kReal | kSeeded | kHasFloods
};

State validate_loaded(const State& x, const NoiseModel& model) {
  if (!model.is_possible(x)) throw FormatError("its stage, parts or bounds are impossible");
  if (model.parameters().options.guard && !model.is_safe(x)) {
    throw FormatError("its bounds are beyond the tolerance or the modulus");
  }
  return model.completed(x);
}

}  // namespace

void write_ciphertext(const Context& context, const Ciphertext& given, const Sink& sink) {
  const Ciphertext x = Evaluator(context).hide_trivial(given);
  const State& state = x.state;
  Record record;
  record.add(x.key_id->fingerprint);
  record.add(std::bit_cast<u64>(state.magnitude));
  record.add(std::bit_cast<u64>(state.error));
  record.add(state.stage, 16);
  record.add(state.parts, 8);
  record.add(
      (state.is_real ? kReal : 0) | (x.seed ? kSeeded : 0) | (state.has_floods ? kHasFloods : 0),
      8);
  sink(record);
  write_parts(x.parts, x.seed, sink);
}

Ciphertext read_ciphertext(const Context& context, const Source& source) {
  const Tables& tables = *context.tables;
  ByteReader in = open_state(source, tables.key_id()->fingerprint);
  in.expect(kStateBytes);
  State state{};
  state.magnitude = std::bit_cast<double>(in.word());
  state.error = std::bit_cast<double>(in.word());
  state.stage = in.word(16);
  state.parts = in.word(8);
  const u64 flags = in.word(8);
  state.is_real = (flags & kReal) != 0;
  state.has_floods = (flags & kHasFloods) != 0;
  const bool seeded = (flags & kSeeded) != 0;
  if ((flags | kAllFlags) != kAllFlags || (seeded && state.parts != 2)) {
    throw FormatError("its flags are unknown");
  }
  state = validate_loaded(state, tables.model());
  auto [parts, seed] = read_parts(source, tables.base(state), state.parts, seeded);
  return {std::move(parts), state, tables.key_id(), seed};
}

void write_context(const Context& context, const Sink& sink) {
  write_keys(*context.keys, context.tables->key_id()->parameters.options.sharing, sink);
}

Context read_context(const Parameters& parameters, const rlwe::Fingerprint& fingerprint,
                     const rlwe::Exponents& automorphisms, const Source& source,
                     const Deferral& defer) {
  auto [tables, keys] = read_keys<Tables>(parameters, fingerprint, automorphisms, source, defer);
  return {std::move(tables), std::make_shared<const rlwe::KeyStore>(std::move(keys))};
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
  expect_pair(context.keys->public_key(), key.secret());
  return key;
}

}  // namespace cyclotome::ckks
