#include "exact/encoding/encoder.hpp"

#include <algorithm>

#include "arith/primes.hpp"
#include "base/errors.hpp"

namespace cyclotome::exact {

Encoder::Encoder(std::shared_ptr<const Ring> ring, u64 t) : ring_(std::move(ring)), t_(t) {
  if (SlotEncoder::supports(ring_->shape(), t)) {
    slots_.emplace(ring_->n(), t_, Modulus(prime_base(t).value_or(t)));
  }
}

const SlotEncoder& Encoder::slots() const {
  if (slots_) return *slots_;
  throw EncodingError(
      text("The engine encodes slots for powers of a prime p ≡ 1 mod 8 on a power-of-two ",
           "ring, and not for t=", t_.value(), " at m=", ring_->shape().m, "."));
}

std::unique_ptr<Plaintext> Encoder::encode(std::span<const i64> values, Domain domain,
                                           bool worst_case_norm) const {
  Row row(domain == Domain::kSlots ? slots().size() : ring_->n());
  if (values.size() > row.size()) {
    throw EncodingError(
        text(values.size(), " values do not fit one ciphertext, which holds ", row.size(), "."));
  }
  std::ranges::transform(values, row.data(),
                         [t = t_](i64 value) { return t.reduce_signed(value); });
  std::ranges::fill(row.words().subspan(values.size()), 0);
  row =
      domain == Domain::kSlots ? slots().encode(row) : ring_->from_power_basis(std::move(row), t_);
  return std::make_unique<Plaintext>(ring_, std::move(row), t_, worst_case_norm);
}

Row Encoder::decode(Row coefficients, Domain domain) const {
  if (domain == Domain::kSlots) return slots().decode(std::move(coefficients));
  return ring_->to_power_basis(std::move(coefficients), t_);
}

}  // namespace cyclotome::exact
