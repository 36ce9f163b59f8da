// The slots of Z_t[X] / Phi_m, for a power t of a prime p that does not divide m.
//
// Phi_m has factors of one degree d. The one that is chosen, F, is X^d less the polynomial whose
// coefficients modulo p, from the highest, are least. With z a root of F, the slot of an exponent s
// holds a(z^s). A field's elements are polynomials in its least root there, so every slot has the
// same encoding.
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
