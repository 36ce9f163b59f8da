// Keys and ciphertexts as the records of docs/format.md. The package frames them into files.
//
// Nothing that is read is trusted. What is impossible is a FormatError, whose text is a clause, and
// a record's size is checked before memory is taken for its contents.
#pragma once

#include "base/bytes.hpp"
#include "scheme/context.hpp"
#include "scheme/sparse_keys.hpp"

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
// Gives the next record, which has at most this size. It lasts until the next call.
using Source = std::function<Bytes(size_t most)>;

// A ciphertext that would show its value is first given an encryption of zero.
void write_ciphertext(const Context& context, const Ciphertext& given, const Sink& sink);
Ciphertext read_ciphertext(const Context& context, const Source& source);

// The public key, and then each digit of each evaluation key.
void write_context(const Context& context, const Sink& sink);
Context read_context(const Parameters& parameters, const Fingerprint& fingerprint,
                     const Context::Exponents& automorphisms, const Source& source);

// Each digit of the key to the sparse secret, and then of the key back.
void write_sparse_keys(const SparseKeys& keys, const Sink& sink);
SparseKeys read_sparse_keys(const Context& context, const Source& source);

void write_secret_key(const SecretKey& key, const Sink& sink);
// The secret must be that of the context's public key.
SecretKey read_secret_key(const Context& context, const Source& source);

}  // namespace cyclotome
