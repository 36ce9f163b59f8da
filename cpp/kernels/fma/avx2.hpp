// What the FMA kernels need of AVX2, beyond the compiler's operators on vectors.
#pragma once

#include <immintrin.h>

#include "kernels/table.hpp"

namespace cyclotome::kernels::fma {

constexpr const char* kName = "avx2";
constexpr size_t kLanes = 4;
using Reals [[gnu::vector_size(32)]] = double;
using Words [[gnu::vector_size(32)]] = u64;
using HalfWords [[gnu::vector_size(32)]] = u32;

CYCLOTOME_INLINE Reals splat(double a) { return _mm256_set1_pd(a); }

// c + a * b and c - a * b, each rounded once.
CYCLOTOME_INLINE Reals fused_add(Reals a, Reals b, Reals c) { return _mm256_fmadd_pd(a, b, c); }
CYCLOTOME_INLINE Reals fused_deduct(Reals a, Reals b, Reals c) { return _mm256_fnmadd_pd(a, b, c); }

CYCLOTOME_INLINE Reals truncate(Reals a) {
  return _mm256_round_pd(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

// `set` where the top bit of `sign` is set, and `clear` elsewhere.
CYCLOTOME_INLINE Words by_sign(Words sign, Words set, Words clear) {
  return Words(_mm256_blendv_pd(Reals(clear), Reals(set), Reals(sign)));
}

// Cuts both vectors into runs of Width lanes, and swaps the odd runs of x with the even ones of y.
template <size_t Width>
CYCLOTOME_INLINE void exchange(Reals& x, Reals& y) {
  const Reals even = Width == 1 ? _mm256_unpacklo_pd(x, y) : _mm256_permute2f128_pd(x, y, 0x20);
  y = Width == 1 ? _mm256_unpackhi_pd(x, y) : _mm256_permute2f128_pd(x, y, 0x31);
  x = even;
}

// kLanes / Width doubles, each repeated Width times.
template <size_t Width, bool Reversed>
CYCLOTOME_INLINE Reals spread(const u64* from) {
  if constexpr (Width == 1) {
    const Reals all = _mm256_loadu_pd(reinterpret_cast<const double*>(from));
    return Reversed ? _mm256_permute4x64_pd(all, 0b00011011) : all;
  } else {
    const Reals twice = _mm256_broadcast_pd(reinterpret_cast<const __m128d*>(from));
    return _mm256_permute_pd(twice, Reversed ? 0b0011 : 0b1100);
  }
}

template <int Bits>
CYCLOTOME_INLINE HalfWords rotate_left(HalfWords a) {
  if constexpr (Bits % 8 == 0) {
    constexpr u32 kOrder = (0x03020100U << Bits) | (0x03020100U >> (32 - Bits));
    constexpr HalfWords kBytes = HalfWords{0, 4, 8, 12, 0, 4, 8, 12} * 0x01010101 + kOrder;
    return HalfWords(_mm256_shuffle_epi8(__m256i(a), __m256i(kBytes)));
  } else {
    return (a << Bits) | (a >> (32 - Bits));
  }
}

// Swaps the odd half-words of x with the even ones of y.
CYCLOTOME_INLINE void exchange(HalfWords& x, HalfWords& y) {
  const auto even = _mm256_blend_epi32(__m256i(x), __m256i(Words(y) << 32), 0xaa);
  y = HalfWords(_mm256_blend_epi32(__m256i(Words(x) >> 32), __m256i(y), 0xaa));
  x = HalfWords(even);
}

// The floating-point control word, and its bits that are clear when rounding is to nearest.
CYCLOTOME_INLINE u64 control_word() { return _mm_getcsr(); }
CYCLOTOME_INLINE void set_control_word(u64 word) { _mm_setcsr(static_cast<u32>(word)); }
constexpr u64 kRoundingBits = _MM_ROUND_MASK;

}  // namespace cyclotome::kernels::fma
