#include "exact/encoding/slot_encoder.hpp"

#include <algorithm>
#include <bit>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "model/prime_supply.hpp"
#include "ring/power_of_two.hpp"

namespace cyclotome::exact {

u64 batching_prime(i64 bits, i64 n) {
  if (bits < 2 || bits > Modulus::kMaxBits) {
    throw ParameterError(text("bits=", bits, " is out of range: give a size from 2 to 60."));
  }
  if (n < 1 || n > i64{1} << 32 || !std::has_single_bit(static_cast<u64>(n))) {
    throw ParameterError(text("n=", n, " is not a ring degree: give a power of two."));
  }
  PrimeSupply supply(2 * n);
  const auto largest_of = [&](i64 size) { return supply.peek(static_cast<int>(size)); };
  if (const std::optional<u64> prime = largest_of(bits)) return *prime;
  i64 larger = bits + 1;
  while (!largest_of(larger)) ++larger;
  throw ParameterError(text("No prime of ", bits, " bits is 1 modulo 2n = ", 2 * n, ". Ask for ",
                            larger, " bits, or for a smaller n."));
}

bool SlotEncoder::supports(const RingShape& ring, u64 t) {
  return std::has_single_bit(ring.m) && prime_base(t).value_or(0) % 8 == 1;
}

SlotEncoder::SlotEncoder(size_t n, const Modulus& t, const Modulus& prime)
    : n_(n),
      positions_(std::min(n, size_t{1} << (std::countr_zero(prime.value() - 1) - 1))),
      root_(t.pow(smallest_root(prime, 2 * size()), t.value() / prime.value())),
      transform_(negacyclic_transform(t, root_, size())) {
  const u32 order = 2 * size();
  const auto position = [&](u32 odd) { return reverse_bits(odd / 2, std::countr_zero(size())); };
  for (u32 j = 0, exponent = 1; j < size() / 2; ++j, exponent = exponent * 5 % order) {
    positions_[j] = position(exponent);
    positions_[(size() / 2) + j] = position(order - exponent);
  }
}

Row SlotEncoder::encode(const Row& slots) const {
  Row row(n_);
  for (size_t i = 0; i < size(); ++i) row[positions_[i]] = slots[i];
  transform_->inverse(row.data(), row.data(), 1, {});
  if (size() == n_) return row;
  Row spaced(n_);
  std::ranges::fill(spaced.words(), 0);
  for (size_t i = 0, step = n_ / size(); i < size(); ++i) spaced[i * step] = row[i];
  return spaced;
}

Row SlotEncoder::decode(Row coefficients) const {
  if (const size_t step = n_ / size(); step > 1) {
    for (size_t i = 0; i < size(); ++i) coefficients[i] = coefficients[i * step];
  }
  transform_->forward(coefficients.data(), coefficients.data(), {});
  Row slots(size(), coefficients.secrecy());
  for (size_t i = 0; i < size(); ++i) slots[i] = coefficients[positions_[i]];
  return slots;
}

}  // namespace cyclotome::exact
