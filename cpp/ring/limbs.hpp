// Polynomials whose integer coefficients may outgrow a word, and the way to them from reals.
#pragma once

#include "ring/lift.hpp"
#include "ring/reals/real_row.hpp"

namespace cyclotome {

// The sum of lifts[i] * 2^(kBits * i + shift). It reduces modulo a prime as one weighted sum, in
// constant time.
struct Limbs {
  static constexpr int kBits = 48;
  // Above the reals that `round_to_limbs` takes.
  static constexpr double kMaxRounded = 0x1p145;

  std::vector<Lift> lifts;  // at least one
  int shift = 0;

  RowSum modulo(const Modulus& modulus) const;
};

// The integers nearest to reals within +-bound, spread evenly over `length` coefficients with zeros
// between them. The time depends on the sizes and the bound alone.
template <class Number>
Limbs round_to_limbs(RealRow<Number> reals, double bound, size_t length);

// The limbs as a single lazy part.
LazyParts lazy(Limbs limbs);
// Their evaluations: short rows, if the limbs are (see short_row.hpp).
RowAt evaluations(Limbs limbs);

}  // namespace cyclotome
