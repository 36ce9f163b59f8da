#include "io/record.hpp"

#include <bit>

#include "base/errors.hpp"
#include "model/rlwe_parameters.hpp"

namespace cyclotome {
namespace {

constexpr size_t kSecretBits = 2;
constexpr size_t kMaxStateBytes = 60 + packed_size(kMaxPrimes, 1);  // those of BFV and BGV

size_t seeded_size(size_t n, std::span<const u64> primes) {
  return sizeof(Seed) + poly_size(n, primes);
}

Seed read_seed(ByteReader& in) {
  Seed seed{};
  for (u64& word : seed) word = in.word();
  return seed;
}

}  // namespace

size_t poly_size(size_t n, std::span<const u64> primes) {
  size_t size = 0;
  for (const u64 prime : primes) size += packed_size(n, std::bit_width(prime));
  return size;
}

Poly read_poly(ByteReader& in, const Base& base, Secrecy secrecy) {
  std::vector<SharedRow> rows;
  for (const u64 prime : base.values()) {
    Row row(base.n(), secrecy);
    in.read(row.words(), std::bit_width(prime), prime);
    rows.push_back(share(std::move(row)));
  }
  return {base, std::move(rows)};
}

ByteReader open_record(const Source& source, size_t size) {
  const ByteReader in(source(size));
  in.expect(size);
  return in;
}

ByteReader open_state(const Source& source, const rlwe::Fingerprint& fingerprint) {
  ByteReader in(source(kMaxStateBytes));
  if (read_seed(in) != fingerprint) {
    throw KeyMismatchError(
        "This ciphertext was stored under another key pair. Load it with its own context.");
  }
  return in;
}

void write_parts(std::span<const Poly> parts, const std::optional<Seed>& seed, const Sink& sink) {
  Record record;
  if (seed) record.add(*seed);
  for (const Poly& part : parts.first(seed ? 1 : parts.size())) record.add(part);
  sink(record);
}

StoredParts read_parts(const Source& source, const Base& base, size_t count, bool seeded) {
  if (seeded) {
    const rlwe::SeededPair pair = read_seeded(open_seeded(source, base.n(), base.values()), base);
    return {pair.parts(), pair.seed};
  }
  ByteReader in = open_record(source, count * poly_size(base.n(), base.values()));
  std::vector<Poly> parts;
  while (parts.size() < count) parts.push_back(read_poly(in, base));
  return {std::move(parts), std::nullopt};
}

ByteReader open_seeded(const Source& source, size_t n, std::span<const u64> primes) {
  return open_record(source, seeded_size(n, primes));
}

rlwe::SeededPair read_seeded(ByteReader in, const Base& base) {
  const Seed seed = read_seed(in);
  return {read_poly(in, base), seed};
}

void write_seeded(const rlwe::SeededPair& pair, const Sink& sink) {
  Record record;
  record.add(pair.seed);
  record.add(pair.body);
  sink(record);
}

rlwe::KeyVisitor key_writer(const Sink& sink) {
  return [&](const rlwe::Gadget& gadget, const rlwe::SwitchingKey& key) {
    for (size_t j = 0; j < gadget.digit_count(); ++j) write_seeded(gadget.digit(key, j), sink);
  };
}

rlwe::KeySource key_reader(const Source& source) {
  return [&](const rlwe::Gadget& gadget, const Permutation* /*sources*/, rlwe::Uniform uniform) {
    const Base base = gadget.key_base();
    return gadget.assemble(
        [&] { return read_seeded(open_seeded(source, base.n(), base.values()), base); }, uniform);
  };
}

rlwe::KeyDeferral key_deferrer(const Deferral& defer) {
  if (!defer) return {};
  return [&](const rlwe::Gadget& gadget) -> rlwe::KeySource {
    const Base base = gadget.key_base();
    std::vector<std::function<std::string()>> records(gadget.digit_count());
    for (auto& record : records) record = defer(seeded_size(base.n(), base.values()));
    return [records](const rlwe::Gadget& same, const Permutation* sources, rlwe::Uniform uniform) {
      auto next = records.begin();
      std::string last;
      const Source source = [&](size_t) {
        last = (*next++)();
        return Bytes(reinterpret_cast<const std::uint8_t*>(last.data()), last.size());
      };
      try {
        return key_reader(source)(same, sources, uniform);
      } catch (const FormatError& error) {
        throw FormatError(text("Cannot load a rotation key: ", error.what(), "."));
      }
    };
  };
}

void write_keys(const rlwe::KeyStore& keys, const Sharing& sharing, const Sink& sink) {
  const rlwe::KeyVisitor unseeded = [&](const rlwe::Gadget& gadget, const rlwe::SwitchingKey& key) {
    for (size_t j = 0; j < gadget.digit_count(); ++j)
      write_parts(gadget.digit_parts(key, j), std::nullopt, sink);
  };
  write_seeded(keys.public_key().seeded(), sink);
  keys.for_each_key(sharing.is_joint() ? unseeded : key_writer(sink), key_writer(sink));
}

rlwe::KeySource evaluation_key_reader(const Source& source, const Sharing& sharing) {
  if (!sharing.is_joint()) return key_reader(source);
  return [&](const rlwe::Gadget& gadget, const Permutation* sources, rlwe::Uniform uniform) {
    if (sources != nullptr) return key_reader(source)(gadget, sources, uniform);
    return gadget.assemble_parts(
        [&] { return read_parts(source, gadget.key_base(), 2, false).parts; });
  };
}

void write_secret(const rlwe::Secret& secret, const Sink& sink) {
  Row shifted = secret.coefficients().copy();
  for (u64& word : shifted.words()) ++word;
  Record record;
  record.add(share(std::move(shifted)), kSecretBits);
  sink(record);
}

Row read_secret(const Source& source, size_t n) {
  Row coefficients(n, Secrecy::kSecret);
  open_record(source, packed_size(n, kSecretBits)).read(coefficients.words(), kSecretBits, 3);
  for (u64& word : coefficients.words()) --word;
  return coefficients;
}

void expect_pair(const rlwe::PublicKey& public_key, const rlwe::Secret& secret) {
  if (!public_key.belongs_to(secret)) {
    throw FormatError("its secret does not belong to the public key");
  }
}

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

}  // namespace cyclotome
