// The slots of Z_t[X] / Phi_m, for a power t of a prime p that does not divide m.
//
// Modulo p, all factors of Phi_m have one degree d. F is the factor X^d - g whose g has the
// lexicographically least coefficients, from the highest. With z a root of F, the slot of an
// exponent s holds a(z^s). An element of a given field is embedded as a polynomial in the least
// root of the field's polynomial modulo F, so every slot has the same encoding.
#pragma once

#include <memory>
#include <span>

#include "ntl/finite_fields.hpp"

namespace cyclotome::ntl {

// Safe to share between threads. Whatever is out of range throws std::invalid_argument.
class Slots {
 public:
  virtual ~Slots() = default;

  // A plaintext's n coefficients, from the k digits of each slot in turn. Any integers will do.
  virtual Words encode(std::span<const long> digits) const = 0;
  // The same for slots that each hold a sum of weight * z^exponent, with equally many terms.
  virtual Words encode_sums(std::span<const long> weights,
                            std::span<const long> exponents) const = 0;
  // F modulo p, lowest coefficient first.
  virtual Words factor() const = 0;
  // The reverse of `encode`, for a plaintext whose slots lie in the field. Results are in [0, t).
  virtual Words decode(std::span<const long> coefficients) const = 0;
};

// `exponents` has one unit for each slot. With a field of degree 1, t may be any power of p.
std::unique_ptr<Slots> make_slots(long m, long p, long t, const Words& exponents,
                                  const Words& field);

}  // namespace cyclotome::ntl
