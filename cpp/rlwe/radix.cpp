#include "rlwe/radix.hpp"

#include <algorithm>

#include "ring/lift.hpp"
#include "rlwe/gadget_shape.hpp"

namespace cyclotome::rlwe {

std::vector<LazyParts> cut(const LazyRow& row, const Prime& prime, int bits) {
  const SharedRow residues = row.compute(Form::kCoefficients);
  const size_t n = residues->size();
  const Modulus q = prime.modulus;
  Row rest(n);
  std::ranges::transform(residues->words(), rest.integers().begin(),
                         [q](u64 residue) { return q.centre(residue); });

  const i64 half = i64{1} << (bits - 1);
  std::vector<LazyParts> digits;
  Row digit(n);
  for (size_t left = piece_count(q.value(), bits); left > 0; --left) {
    i64* const x = rest.integers().data();
    i64* const d = digit.integers().data();
    for (size_t i = 0; i < n; ++i) {
      const i64 higher = (x[i] + half - 1 - (x[i] >> 63)) >> bits;  // ties go towards 0
      d[i] = x[i] - (higher << bits);
      x[i] = higher;
    }
    digits.push_back(lazy(Lift(digit, half + 1)));
  }
  return digits;
}

}  // namespace cyclotome::rlwe
