// The stream cipher and the error sampler on AVX-512.
#include "kernels/avx512ifma/lanes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

template <int Bits>
CYCLOTOME_INLINE void mix(Lanes& sum, Lanes addend, Lanes& rotated) {
  sum = _mm512_add_epi32(sum, addend);
  rotated = _mm512_rol_epi32(_mm512_xor_si512(rotated, sum), Bits);
}

CYCLOTOME_INLINE void quarter_round(Lanes& a, Lanes& b, Lanes& c, Lanes& d) {
  mix<16>(a, b, d);
  mix<12>(c, d, b);
  mix<8>(a, b, d);
  mix<7>(c, d, b);
}

// Transposes 16 x 16 half-words: each perfect shuffle rotates an element's 8-bit index by one.
CYCLOTOME_INLINE void transpose(Lanes* x) {
  const Lanes first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const Lanes second = _mm512_add_epi32(first, _mm512_set1_epi32(8));
#pragma GCC unroll 4
  for (int step = 0; step < 4; ++step) {
    Lanes shuffled[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      shuffled[i] =
          _mm512_permutex2var_epi32(x[i / 2], i % 2 == 0 ? first : second, x[(i / 2) + 8]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) x[i] = shuffled[i];
  }
}

}  // namespace

// Sixteen blocks at a time, one in each lane.
void chacha20(u64* out, const u32* state, size_t n) {
  Lanes offsets = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const auto start = [&](int i) {
    const Lanes word = _mm512_set1_epi32(static_cast<int>(state[i]));
    return i == 12 ? _mm512_add_epi32(word, offsets) : word;
  };
  for (size_t at = 0; at < n; at += 16 * kLanes) {
    Lanes x[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) x[i] = start(i);
    for (int round = 0; round < 10; ++round) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        quarter_round(x[i], x[4 + ((i + 1) % 4)], x[8 + ((i + 2) % 4)], x[12 + ((i + 3) % 4)]);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) x[i] = _mm512_add_epi32(x[i], start(i));
    transpose(x);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) store(out + at + (i * kLanes), x[i]);
    offsets = _mm512_add_epi32(offsets, _mm512_set1_epi32(16));
  }
}

void invert_cdf(u64* words, size_t n, const u64* thresholds, size_t count) {
  constexpr size_t kWidth = 8;
  const Lanes one = splat(1);
  for (u64* at = words; at < words + n; at += kWidth * kLanes) {
    Lanes uniform[kWidth];
    Lanes magnitude[kWidth] = {};
    for (size_t i = 0; i < kWidth; ++i) uniform[i] = _mm512_srli_epi64(load(at + (i * kLanes)), 1);
    for (size_t k = 0; k < count; ++k) {
      const Lanes threshold = splat(thresholds[k]);
      for (size_t i = 0; i < kWidth; ++i) {
        const __mmask8 reached = _mm512_cmpge_epu64_mask(uniform[i], threshold);
        magnitude[i] = _mm512_mask_add_epi64(magnitude[i], reached, magnitude[i], one);
      }
    }
    for (size_t i = 0; i < kWidth; ++i) {
      const __mmask8 negative = _mm512_test_epi64_mask(load(at + (i * kLanes)), one);
      store(at + (i * kLanes), _mm512_mask_sub_epi64(magnitude[i], negative, zero(), magnitude[i]));
    }
  }
}

}  // namespace cyclotome::kernels::avx512ifma
