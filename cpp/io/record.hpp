// The records of docs/reference/format.md that every scheme shares. Python frames them into files.
//
// Nothing that is read is trusted. Invalid data is a FormatError, whose text Python prefixes with
// "Cannot load ...: ", and a record's size is checked before memory is allocated for its contents.
#pragma once

#include <string>

#include "base/bytes.hpp"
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

// The next record, which must have exactly this size.
ByteReader open_record(const Source& source, size_t size);
size_t poly_size(size_t n, std::span<const u64> primes);
Seed read_seed(ByteReader& in);
Poly read_poly(ByteReader& in, const Base& base);

// A seeded pair is one record: the seed, and then the first part.
void write_seeded(const rlwe::SeededPair& pair, const Sink& sink);
ByteReader open_seeded(const Source& source, size_t n, std::span<const u64> primes);
rlwe::SeededPair read_seeded(ByteReader in, const Base& base);

// A switching key is a seeded pair for each digit. The sink or source must outlive the result.
rlwe::KeyVisitor key_writer(const Sink& sink);
rlwe::KeySource key_reader(const Source& source);
rlwe::KeyDeferral key_deferrer(const Deferral& defer);

}  // namespace cyclotome
