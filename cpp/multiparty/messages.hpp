// What parties send is a list of polynomials in evaluation form, packed as in stored records and
// with nothing between them. The committee and the request give its size.
#pragma once

#include "io/record.hpp"

namespace cyclotome::multiparty {

using Room = std::span<std::uint8_t>;

inline size_t poly_size(const Base& base) { return cyclotome::poly_size(base.n(), base.values()); }

// Packs a polynomial into the front of `out`, and moves that past it.
void put(const Poly& poly, Room& out);

// Bytes from one party, which are not trusted.
struct Message {
  size_t party;
  Bytes bytes;
};

// Adds up like messages of several parties, one polynomial at a time. Each fault is a FormatError
// that names the party and the `subject` of the messages. Their bytes must outlive it.
class MessageSum {
 public:
  MessageSum(std::span<const Message> messages, size_t size, const char* subject,
             Secrecy secrecy = Secrecy::kPublic);

  // The sum of the next polynomial of each message, in constant time but for the checks.
  Poly next(const Base& base);
  // Passes over so many bytes of each message.
  void skip(size_t size) { offset_ += size; }

 private:
  void read(const Message& message, size_t offset, Row& row, u64 prime) const;

  std::span<const Message> messages_;
  const char* subject_;
  Secrecy secrecy_;
  size_t offset_ = 0;
};

}  // namespace cyclotome::multiparty
