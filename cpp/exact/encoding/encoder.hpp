#pragma once

#include <optional>

#include "exact/encoding/plaintext.hpp"
#include "exact/encoding/slot_encoder.hpp"

namespace cyclotome::exact {

// Coefficients are those of 1, X, X^2 and so on.
enum class Domain : std::uint8_t { kSlots, kCoefficients };

// Turns vectors of integers modulo t into plaintext polynomials, and back.
class Encoder {
 public:
  Encoder(std::shared_ptr<const Ring> ring, u64 t);

  u64 slot_root() const { return slots().root(); }
  bool has_slots() const { return slots_.has_value(); }
  // The values are reduced modulo t, and padded with zeros. For the flag, see Plaintext.
  std::unique_ptr<Plaintext> encode(std::span<const i64> values, Domain domain,
                                    bool worst_case_norm = false) const;
  // The values that the ring's coefficients in [0, t) stand for.
  Row decode(Row coefficients, Domain domain) const;

 private:
  const SlotEncoder& slots() const;

  std::shared_ptr<const Ring> ring_;
  Modulus t_;
  std::optional<SlotEncoder> slots_;
};

}  // namespace cyclotome::exact
