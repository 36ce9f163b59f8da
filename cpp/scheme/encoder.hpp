// Values into plaintexts, and back.
#pragma once

#include <optional>

#include "scheme/plaintext.hpp"
#include "scheme/slots.hpp"

namespace cyclotome {

// Coefficients are those of 1, X, X^2 and so on.
enum class Layout : std::uint8_t { kSlots, kCoefficients };

class Encoder {
 public:
  Encoder(std::shared_ptr<const Ring> ring, u64 t);

  u64 slot_root() const { return slots().root(); }
  bool has_slots() const { return slots_.has_value(); }
  // Integers of any size, padded with zeros.
  std::unique_ptr<Plaintext> encode(std::span<const i64> values, Layout layout,
                                    bool blind = false) const;
  // The values that the ring's coefficients in [0, t) stand for.
  Row decode(Row coefficients, Layout layout) const;

 private:
  const SlotEncoder& slots() const;

  std::shared_ptr<const Ring> ring_;
  Modulus t_;
  std::optional<SlotEncoder> slots_;
};

}  // namespace cyclotome
