// The stream cipher and the error sampler on AVX2 and NEON.
#include "kernels/fma/kernels.hpp"
#include "kernels/fma/lanes.hpp"

namespace cyclotome::kernels::fma {
namespace {

constexpr size_t kBlocks = 2 * kLanes;  // at a time, one in each half-word
constexpr size_t kBlockWords = 8;

template <int Bits>
CYCLOTOME_INLINE void mix(HalfWords& sum, HalfWords addend, HalfWords& rotated) {
  sum += addend;
  rotated = rotate_left<Bits>(rotated ^ sum);
}

CYCLOTOME_INLINE void quarter_round(HalfWords& a, HalfWords& b, HalfWords& c, HalfWords& d) {
  mix<16>(a, b, d);
  mix<12>(c, d, b);
  mix<8>(a, b, d);
  mix<7>(c, d, b);
}

// Transposes kBlocks vectors of half-words, and stores each in its own block.
CYCLOTOME_INLINE void store_transposed(u64* out, HalfWords* x) {
  Reals words[kBlocks];
  CYCLOTOME_UNROLL for (size_t i = 0; i < kBlocks; i += 2) {
    exchange(x[i], x[i + 1]);
    words[i] = Reals(x[i]);
    words[i + 1] = Reals(x[i + 1]);
  }
  CYCLOTOME_UNROLL for (size_t i = 0; i < kBlocks; ++i) {
    if ((i & 2) == 0) exchange<1>(words[i], words[i + 2]);
  }
  CYCLOTOME_UNROLL for (size_t i = 0; i + 4 < kBlocks; ++i) exchange<2>(words[i], words[i + 4]);
  CYCLOTOME_UNROLL for (size_t i = 0; i < kBlocks; ++i) store(out + (i * kBlockWords), words[i]);
}

}  // namespace

void chacha20(u64* out, const u32* state, size_t n) {
  HalfWords offsets{};
  for (u32 i = 0; i < kBlocks; ++i) offsets[i] = i;
  const auto start = [&](int i) { return (i == 12 ? offsets : HalfWords{}) + state[i]; };
  for (size_t at = 0; at < n; at += kBlocks * kBlockWords, offsets += u32{kBlocks}) {
    HalfWords x[16];
    CYCLOTOME_UNROLL for (int i = 0; i < 16; ++i) x[i] = start(i);
    for (int round = 0; round < 10; ++round) {
      CYCLOTOME_UNROLL for (int i = 0; i < 4; ++i) {
        quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
      }
      CYCLOTOME_UNROLL for (int i = 0; i < 4; ++i) {
        quarter_round(x[i], x[4 + ((i + 1) % 4)], x[8 + ((i + 2) % 4)], x[12 + ((i + 3) % 4)]);
      }
    }
    CYCLOTOME_UNROLL for (int i = 0; i < 16; ++i) x[i] += start(i);
    CYCLOTOME_UNROLL for (size_t i = 0; i < 16; i += kBlocks) {
      store_transposed(out + at + (i / 2), x + i);
    }
  }
}

void invert_cdf(u64* words, size_t n, const u64* thresholds, size_t count) {
  using Integers [[gnu::vector_size(sizeof(Words))]] = i64;
  constexpr size_t kWidth = 4;
  for (u64* at = words; at < words + n; at += kWidth * kLanes) {
    Integers uniform[kWidth];
    Words magnitude[kWidth];
    CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
      uniform[i] = Integers(load(at + (i * kLanes)) >> 1);
      magnitude[i] = splat(u64{count});
    }
    for (size_t k = 0; k < count; ++k) {
      const auto threshold = Integers(splat(thresholds[k]));
      // A comparison gives -1 where it holds.
      CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
        magnitude[i] += Words(threshold > uniform[i]);
      }
    }
    CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
      const Words sign = load(at + (i * kLanes)) << 63;
      store(at + (i * kLanes), by_sign(sign, -magnitude[i], magnitude[i]));
    }
  }
}

}  // namespace cyclotome::kernels::fma
