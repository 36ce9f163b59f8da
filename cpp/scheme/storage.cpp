#include "scheme/storage.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

constexpr size_t kSecretBits = 2;
constexpr size_t kMaxStateBytes = 60 + packed_size(kMaxPrimes, 1);  // in bytes
enum Flag : std::uint8_t { kMultiplied = 1, kAdrift = 2, kSeeded = 4, kAllFlags = 7 };

size_t poly_size(size_t n, std::span<const u64> primes) {
  size_t size = 0;
  for (const u64 prime : primes) size += packed_size(n, std::bit_width(prime));
  return size;
}

Seed read_seed(ByteReader& in) {
  Seed seed{};
  for (u64& word : seed) word = in.word();
  return seed;
}

Poly read_poly(ByteReader& in, const Base& base) {
  std::vector<SharedRow> rows;
  for (const u64 prime : base.values()) {
    Row row(base.n());
    in.read(row.words(), std::bit_width(prime), prime);
    rows.push_back(share(std::move(row)));
  }
  return {base, std::move(rows)};
}

// The next record, which must have exactly this size.
ByteReader open(const Source& source, size_t size) {
  const ByteReader in(source(size));
  in.expect(size);
  return in;
}

ByteReader open_masked(const Source& source, size_t n, std::span<const u64> primes) {
  return open(source, sizeof(Seed) + poly_size(n, primes));
}

rlwe::Masked read_masked(ByteReader in, const Base& base) {
  const Seed seed = read_seed(in);
  return {read_poly(in, base), seed};
}

Record record_of(const rlwe::Masked& masked) {
  Record record;
  record.add(masked.seed);
  record.add(masked.body);
  return record;
}

Context::KeyVisitor key_writer(const Sink& sink) {
  return [&](const rlwe::Gadget& gadget, const rlwe::SwitchingKey& key) {
    for (size_t j = 0; j < gadget.digit_count(); ++j) sink(record_of(gadget.digit(key, j)));
  };
}

rlwe::SwitchingKey read_key(const rlwe::Gadget& gadget, const Source& source) {
  const Base base = gadget.key_base();
  return gadget.assemble(
      [&] { return read_masked(open_masked(source, base.n(), base.values()), base); });
}

}  // namespace

void Record::add(SharedRow row, size_t bits) {
  size += fields.emplace_back(Field{std::move(row), bits}).size();
}

void Record::add(u64 word, size_t bits) {
  Row row(1);
  row[0] = word;
  add(share(std::move(row)), bits);
}

void Record::add(const Seed& seed) {
  for (const u64 word : seed) add(word);
}

void Record::add(const Poly& poly) {
  const Base& base = poly.base();
  for (size_t i = 0; i < base.size(); ++i) add(poly.row(base[i]), std::bit_width(base[i].value()));
}

void write_ciphertext(const Context& context, const Ciphertext& given, const Sink& sink) {
  const Instance& instance = *context.instance();
  const Ciphertext x = context.conceal(given);
  const State& state = x.state;
  Record record;
  record.add(x.owner->fingerprint);
  record.add(state.t);
  record.add(state.factor);
  record.add(std::bit_cast<u64>(state.bound));
  record.add(state.level, 16);
  record.add(state.parts, 8);
  record.add(
      (state.multiplied ? kMultiplied : 0) | (state.adrift ? kAdrift : 0) | (x.seed ? kSeeded : 0),
      8);
  Row present(instance.q().size());
  for (size_t i = 0; i < present.size(); ++i)
    present[i] = instance.model().primes(state)[i] ? 1 : 0;
  record.add(share(std::move(present)), 1);
  sink(std::exchange(record, {}));

  if (x.seed) record.add(*x.seed);
  for (const Poly& part : std::span(x.parts).first(x.seed ? 1 : state.parts)) record.add(part);
  sink(record);
}

Ciphertext read_ciphertext(const Context& context, const Source& source) {
  const Instance& instance = *context.instance();
  const Base& q = instance.q();
  ByteReader in(source(kMaxStateBytes));
  if (read_seed(in) != instance.owner()->fingerprint) {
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
  state.adrift = (flags & kAdrift) != 0;
  const bool seeded = (flags & kSeeded) != 0;
  if (flags > kAllFlags || (seeded && state.parts != 2)) throw FormatError("its flags are unknown");

  std::vector<u64> present(q.size());
  in.expect(packed_size(q.size(), 1));
  in.read(present, 1, 2);
  PrimeSet primes;
  for (size_t i = 0; i < q.size(); ++i) primes[i] = present[i] == 1;
  state = instance.model().admit(state, primes);

  const Base base = instance.base(state);
  if (seeded) {
    const rlwe::Masked masked = read_masked(open_masked(source, q.n(), base.values()), base);
    return {masked.parts(), state, instance.owner(), masked.seed};
  }
  in = open(source, state.parts * poly_size(q.n(), base.values()));
  std::vector<Poly> parts;
  while (parts.size() < state.parts) parts.push_back(read_poly(in, base));
  return {std::move(parts), state, instance.owner()};
}

void write_context(const Context& context, const Sink& sink) {
  sink(record_of(context.public_key().masked()));
  context.for_each_key(key_writer(sink));
}

Context read_context(const Parameters& parameters, const Fingerprint& fingerprint,
                     const Context::Exponents& automorphisms, const Source& source) {
  // The ring is built only once the data has shown that it is as large as it claims.
  const size_t n = parameters.ring.n;
  const ByteReader in = open_masked(source, n, public_primes(parameters));
  const auto instance = std::make_shared<const Instance>(parameters, std::nullopt, fingerprint);
  return {instance, rlwe::PublicKey(read_masked(in, instance->public_base())), automorphisms,
          [&](const rlwe::Gadget& gadget, const Permutation* /*sources*/) {
            return read_key(gadget, source);
          }};
}

void write_sparse_keys(const SparseKeys& keys, const Sink& sink) {
  keys.for_each_key(key_writer(sink));
}

SparseKeys read_sparse_keys(const Context& context, const Source& source) {
  return {context.instance(), [&](const rlwe::Gadget& gadget) { return read_key(gadget, source); }};
}

void write_secret_key(const SecretKey& key, const Sink& sink) {
  const Row& coefficients = key.secret().coefficients();
  Row raised(coefficients.size(), Secrecy::kSecret);
  std::ranges::transform(coefficients.words(), raised.data(), [](u64 word) { return word + 1; });
  Record record;
  record.add(share(std::move(raised)), kSecretBits);
  sink(record);
}

SecretKey read_secret_key(const Context& context, const Source& source) {
  Row coefficients(context.instance()->q().n(), Secrecy::kSecret);
  open(source, packed_size(coefficients.size(), kSecretBits))
      .read(coefficients.words(), kSecretBits, 3);
  for (u64& word : coefficients.words()) --word;
  SecretKey key(context.instance(), std::move(coefficients));
  if (!context.public_key().is_under(key.secret())) {
    throw FormatError("its secret does not belong to the public key");
  }
  return key;
}

}  // namespace cyclotome
