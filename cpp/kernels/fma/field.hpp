// Exact arithmetic modulo q < 2^50 on integers held in doubles.
//
// An operation whose exact result is an integer of at most 2^53 does not round. One that does round
// is off by a factor within 1 +- 2^-53. No value but 0 is below 2^-52, so none is denormal.
#pragma once

#include "kernels/fma/lanes.hpp"

namespace cyclotome::kernels::fma {

// Adding this rounds a value within +-2^51 to an integer.
constexpr double kRounder = 1.5 * kUnit;

CYCLOTOME_INLINE double real(u64 a) { return static_cast<double>(static_cast<i64>(a)); }

// The representative of a < q within +-q/2.
CYCLOTOME_INLINE double centred(u64 a, u64 q) {
  return real(a - (q & static_cast<u64>(static_cast<i64>((q / 2) - a) >> 63)));
}

class Field {
 public:
  Field() = default;
  CYCLOTOME_INLINE explicit Field(u64 q) : q_(splat(real(q))), reciprocal_(splat(1 / real(q))) {
    const u64 multiple = ((u64{1} << 52) + ((q - 1) / 2) + q - 1) / q;
    raising_rounder_ = splat(kRounder + real(multiple));
    raised_zero_ = Words(splat(real(multiple * q)));
    half_ = splat(real(q - 1) / 2);
  }

  CYCLOTOME_INLINE Reals q() const { return q_; }
  // (q - 1) / 2
  CYCLOTOME_INLINE Reals half() const { return half_; }

  // a / q, rounded to the last place of `rounder`.
  CYCLOTOME_INLINE Reals quotient(Reals a, Reals rounder = splat(kRounder)) const {
    return fused_add(a, reciprocal_, rounder) - rounder;
  }
  CYCLOTOME_INLINE Reals divide(Reals a) const { return a * reciprocal_; }

  // a - k * q.
  CYCLOTOME_INLINE Reals deduct(Reals a, Reals k) const { return fused_deduct(k, q_, a); }

  // a * w - k * q, given the rounded product. Its rounding error is a double (Dekker), and both
  // that and product - k * q are small integers, so the result is exact.
  CYCLOTOME_INLINE Reals remainder(Reals a, Reals w, Reals product, Reals k) const {
    return deduct(product, k) - fused_deduct(a, w, product);
  }

  // Into q * multiple +- (q/2 + 1), for |a| of at most 2^53 and 2^51 * q.
  CYCLOTOME_INLINE Reals reduce(Reals a, double multiple = 0) const {
    return deduct(a, fused_add(a, reciprocal_, splat(kRounder)) - splat(kRounder + multiple));
  }

  // a + half() in [0, q), for |a| < 2^52. Here a / q is at least 1 / 2q away from any tie and is
  // computed to better than that, so the remainder is within +-half(). It is taken above 2^52,
  // where the bits can be read off.
  CYCLOTOME_INLINE Words residue_above_half(Reals a) const {
    return Words(deduct(a, raising_quotient(a))) - Words(Reals(raised_zero_) - half_);
  }
  // a in [0, q), for |a - half()| < 2^52. This holds for an even q too.
  CYCLOTOME_INLINE Words residue(Reals a) const {
    return Words(deduct(a, raising_quotient(a - half_))) - raised_zero_;
  }
  // a in [0, q), for |a| < q.
  CYCLOTOME_INLINE Words small_residue(Reals a) const {
    return lower(a + Reals(by_sign(Words(a < 0), Words(q_ + kUnit), Words(splat(kUnit)))));
  }

 private:
  CYCLOTOME_INLINE Reals raising_quotient(Reals a) const {
    return fused_add(a, reciprocal_, splat(kRounder)) - raising_rounder_;
  }

  Reals q_;
  Reals reciprocal_;
  Reals half_;
  Reals raising_rounder_;
  Words raised_zero_;  // the bits of the first multiple of q from 2^52 + floor(half())
};

}  // namespace cyclotome::kernels::fma
