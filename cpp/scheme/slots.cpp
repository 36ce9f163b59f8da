#include "scheme/slots.hpp"

#include <bit>

#include "arith/primes.hpp"
#include "base/errors.hpp"

namespace cyclotome {

bool has_slots(const RingShape& ring, u64 t) { return t % ring.m == 1 && is_prime(t); }

u64 batching_prime(i64 bits, i64 n) {
  if (bits < 2 || bits > Modulus::kMostBits) {
    throw ParameterError(text("bits=", bits, " is out of range: give a size from 2 to 60."));
  }
  if (n < 1 || n > i64{1} << 32 || !std::has_single_bit(static_cast<u64>(n))) {
    throw ParameterError(text("n=", n, " is not a ring degree: give a power of two."));
  }
  const auto of_size = [&](i64 size) {
    return largest_prime(u64{1} << (size - 1), u64{1} << size, 2 * static_cast<u64>(n));
  };
  if (const std::optional<u64> prime = of_size(bits)) return *prime;
  i64 larger = bits + 1;
  while (!of_size(larger)) ++larger;
  throw ParameterError(text("No prime of ", bits, " bits is 1 modulo 2n = ", 2 * n, ". Ask for ",
                            larger, " bits, or for a smaller n."));
}

SlotEncoder::SlotEncoder(const Ring& ring, const Modulus& t)
    : transform_(ring.transform(t)), positions_(ring.n()) {
  const u64 m = ring.shape().m;
  const size_t half = ring.n() / 2;
  u64 exponent = 1;
  for (size_t j = 0; j < half; ++j, exponent = exponent * kSlotGenerator % m) {
    positions_[j] = ring.position(exponent);
    positions_[half + j] = ring.position(m - exponent);
  }
}

Row SlotEncoder::encode(const Row& slots) const {
  Row row(positions_.size());
  for (size_t i = 0; i < positions_.size(); ++i) row[positions_[i]] = slots[i];
  transform_->inverse(row.data(), row.data(), 1, {});
  return row;
}

Row SlotEncoder::decode(Row coefficients) const {
  transform_->forward(coefficients.data(), coefficients.data(), {});
  Row slots(positions_.size(), coefficients.secrecy());
  for (size_t i = 0; i < positions_.size(); ++i) slots[i] = coefficients[positions_[i]];
  return slots;
}

}  // namespace cyclotome
