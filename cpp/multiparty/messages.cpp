#include "multiparty/messages.hpp"

#include <bit>

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome::multiparty {

void put(const Poly& poly, Room& out) {
  const Base& base = poly.base();
  require(out.size() >= poly_size(base), "a message has room for its polynomials");
  for (size_t i = 0; i < base.size(); ++i) {
    const Field field{poly.row(base[i]), static_cast<size_t>(std::bit_width(base[i].value()))};
    pack_bits(field.row->words(), field.bits, out.first(field.size()));
    out = out.subspan(field.size());
  }
}

MessageSum::MessageSum(std::span<const Message> messages, size_t size, const char* subject,
                       Secrecy secrecy)
    : messages_(messages), subject_(subject), secrecy_(secrecy) {
  require(!messages.empty(), "a sum needs terms");
  for (const auto& [party, bytes] : messages) {
    if (bytes.size() == size) continue;
    throw FormatError(text("party ", party, "'s ", subject, " has ", bytes.size(), " bytes where ",
                           size, " are due"));
  }
}

void MessageSum::read(const Message& message, size_t offset, Row& row, u64 prime) const {
  try {
    ByteReader(message.bytes.subspan(offset)).read(row.words(), std::bit_width(prime), prime);
  } catch (const FormatError& error) {
    throw FormatError(
        text("party ", message.party, "'s ", subject_, " is damaged: ", error.what()));
  }
}

Poly MessageSum::next(const Base& base) {
  const size_t n = base.n();
  const size_t first = offset_;
  skip(poly_size(base));
  require(offset_ <= messages_[0].bytes.size(), "a message holds the polynomials that are read");
  const auto sum_at = [&](const Prime& prime) {
    const size_t offset = first + poly_size(base.slice(0, base.index(prime)));
    const u64 q = prime.value();
    Row sum(n, secrecy_);
    Row term(n, secrecy_);
    read(messages_[0], offset, sum, q);
    for (const Message& message : messages_.subspan(1)) {
      read(message, offset, term, q);
      kernels::select(q, n).add(sum.data(), sum.data(), term.data(), n, q);
    }
    return share(std::move(sum));
  };
  return {base, sum_at};
}

}  // namespace cyclotome::multiparty
