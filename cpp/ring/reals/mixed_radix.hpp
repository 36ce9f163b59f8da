#pragma once

#include "ring/poly.hpp"
#include "ring/reals/real_row.hpp"

namespace cyclotome {

// A polynomial's centred coefficients as d_0 + q_0 * (d_1 + q_1 * (d_2 + ...)), with centred digits
// d_i modulo the primes q_i (Garner). The higher digits of a small coefficient are 0, so that
// nothing cancels when they are added up as reals. All is in constant time.
class MixedRadix {
 public:
  // The first of the parts, modulo these primes.
  MixedRadix(const LazyParts& parts, const Base& base);

  // The coefficients times factor * 2^exponent. The relative error of each is at most 12 * 2^-53 in
  // doubles, and 21 * (k + 3) * 2^-106 in double-doubles, for k primes.
  template <class Number>
  RealRow<Number> times(DoubleDouble factor, int exponent) const;

 private:
  std::vector<u64> primes_;
  std::vector<SharedRow> digits_;  // d_i + (q_i - 1) / 2
};

}  // namespace cyclotome
