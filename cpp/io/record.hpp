// The records of docs/reference/format.md that every scheme shares. Python frames them into files.
//
// Nothing that is read is trusted. Invalid data is a FormatError, whose text Python prefixes with
// "Cannot load ...: ", and a record's size is checked before memory is allocated for its contents.
#pragma once

#include <string>

#include "base/bytes.hpp"
#include "model/options.hpp"
#include "rlwe/ciphertext.hpp"
#include "rlwe/key_store.hpp"

namespace cyclotome {

// Words of one width, not yet packed.
struct Field {
  SharedRow row;
  size_t bits;

  size_t size() const { return packed_size(row->size(), bits); }
};

struct Record {
  void add(u64 word, size_t bits = 64);
  void add(const Seed& seed);
  void add(SharedRow row, size_t bits);
  void add(const Poly& poly);

  std::vector<Field> fields;
  size_t size = 0;  // in bytes
};

using Sink = std::function<void(const Record&)>;
// Gives the next record, which has at most this size. Its bytes are valid until the next call.
using Source = std::function<Bytes(size_t max_size)>;
// Passes over the next record, which has this size, and returns what reads it at any later time.
using Deferral = std::function<std::function<std::string()>(size_t size)>;

// The bytes of a polynomial, whose residues take as many bits as their prime has.
size_t poly_size(size_t n, std::span<const u64> primes);
Poly read_poly(ByteReader& in, const Base& base, Secrecy secrecy = Secrecy::kPublic);

// The next record, which must have exactly this size.
ByteReader open_record(const Source& source, size_t size);

// The rest of a ciphertext's first record, in any scheme. Throws a KeyMismatchError unless it
// begins with this fingerprint.
ByteReader open_state(const Source& source, const rlwe::Fingerprint& fingerprint);

// A ciphertext's parts are one record: all of them or, if the second has a seed, a seeded pair.
struct StoredParts {
  std::vector<Poly> parts;
  std::optional<Seed> seed;
};
void write_parts(std::span<const Poly> parts, const std::optional<Seed>& seed, const Sink& sink);
StoredParts read_parts(const Source& source, const Base& base, size_t count, bool seeded);

// A seeded pair is one record: the seed, and then the first part.
void write_seeded(const rlwe::SeededPair& pair, const Sink& sink);
ByteReader open_seeded(const Source& source, size_t n, std::span<const u64> primes);
rlwe::SeededPair read_seeded(ByteReader in, const Base& base);

// A switching key is a seeded pair for each digit. The sink or source must outlive the result.
rlwe::KeyVisitor key_writer(const Sink& sink);
rlwe::KeySource key_reader(const Source& source);
rlwe::KeyDeferral key_deferrer(const Deferral& defer);

// The public key, and then each evaluation key. A joint relinearization key has no seeds, so under
// parameters for several parties each digit of such a key is a record of two parts.
void write_keys(const rlwe::KeyStore& keys, const Sharing& sharing, const Sink& sink);
rlwe::KeySource evaluation_key_reader(const Source& source, const Sharing& sharing);

// Those keys, with a scheme's tables for them. The tables are built only once the data has shown
// that the ring is as large as it claims.
template <class Tables, class Parameters>
std::pair<std::shared_ptr<const Tables>, rlwe::KeyStore> read_keys(
    const Parameters& parameters, const rlwe::Fingerprint& fingerprint,
    const rlwe::Exponents& automorphisms, const Source& source, const Deferral& defer) {
  const ByteReader in = open_seeded(source, parameters.ring.n, parameters.public_primes());
  const auto tables = std::make_shared<const Tables>(parameters, std::nullopt, fingerprint);
  rlwe::PublicKey public_key(read_seeded(in, tables->public_base()));
  return {tables, rlwe::KeyStore(std::move(public_key), tables->gadgets(), automorphisms,
                                 evaluation_key_reader(source, parameters.options.sharing),
                                 key_deferrer(defer))};
}

void write_secret(const rlwe::Secret& secret, const Sink& sink);
// Its n coefficients, in a secret row.
Row read_secret(const Source& source, size_t n);
// Throws a FormatError unless the secret is that of the public key.
void expect_pair(const rlwe::PublicKey& public_key, const rlwe::Secret& secret);

}  // namespace cyclotome
