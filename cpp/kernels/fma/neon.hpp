// What the FMA kernels need of NEON. The same names in avx2.hpp say what each function does.
#pragma once

#include <arm_neon.h>

#include "kernels/table.hpp"

namespace cyclotome::kernels::fma {

constexpr const char* kName = "neon";
constexpr size_t kLanes = 2;
using Reals = float64x2_t;
using Words = uint64x2_t;
using HalfWords = uint32x4_t;

CYCLOTOME_INLINE Reals splat(double a) { return vdupq_n_f64(a); }

CYCLOTOME_INLINE Reals fused_add(Reals a, Reals b, Reals c) { return vfmaq_f64(c, a, b); }
CYCLOTOME_INLINE Reals fused_deduct(Reals a, Reals b, Reals c) { return vfmsq_f64(c, a, b); }

CYCLOTOME_INLINE Reals truncate(Reals a) { return vrndq_f64(a); }

CYCLOTOME_INLINE Words by_sign(Words sign, Words set, Words clear) {
  return vbslq_u64(vcltzq_s64(vreinterpretq_s64_u64(sign)), set, clear);
}

template <size_t Width>
CYCLOTOME_INLINE void exchange(Reals& x, Reals& y) {
  const Reals even = vtrn1q_f64(x, y);
  y = vtrn2q_f64(x, y);
  x = even;
}

template <size_t Width, bool Reversed>
CYCLOTOME_INLINE Reals spread(const u64* from) {
  const Reals both = vreinterpretq_f64_u64(vld1q_u64(from));
  return Reversed ? vextq_f64(both, both, 1) : both;
}

template <int Bits>
CYCLOTOME_INLINE HalfWords rotate_left(HalfWords a) {
  if constexpr (Bits == 16) {
    return vreinterpretq_u32_u16(vrev32q_u16(vreinterpretq_u16_u32(a)));
  } else {
    return vsriq_n_u32(a << Bits, a, 32 - Bits);
  }
}

CYCLOTOME_INLINE void exchange(HalfWords& x, HalfWords& y) {
  const HalfWords even = vtrn1q_u32(x, y);
  y = vtrn2q_u32(x, y);
  x = even;
}

CYCLOTOME_INLINE u64 control_word() {
  u64 word = 0;
  asm volatile("mrs %0, fpcr" : "=r"(word));
  return word;
}
CYCLOTOME_INLINE void set_control_word(u64 word) { asm volatile("msr fpcr, %0" : : "r"(word)); }
constexpr u64 kRoundingBits = u64{3} << 22;

}  // namespace cyclotome::kernels::fma
