// Vectors of doubles and of words, for the kernels that AVX2 and NEON share. A build has at most
// one of the two, and no file outside this folder includes its headers.
#pragma once

#define CYCLOTOME_INLINE [[gnu::always_inline]] inline
#define CYCLOTOME_LAMBDA __attribute__((always_inline))
#define CYCLOTOME_UNROLL _Pragma("GCC unroll 16")

#ifdef __aarch64__
#include "kernels/fma/neon.hpp"
#else
#include "kernels/fma/avx2.hpp"
#endif

namespace cyclotome::kernels::fma {

constexpr size_t kLineWords = 8;

template <class Vector = Words>
CYCLOTOME_INLINE Vector load(const u64* from) {
  Vector a;
  __builtin_memcpy(&a, from, sizeof a);
  return a;
}

template <class Vector>
CYCLOTOME_INLINE void store(u64* to, Vector a) {
  using Unaligned [[gnu::aligned(8), gnu::vector_size(sizeof a)]] = u64;
  *reinterpret_cast<Unaligned*>(to) = Unaligned(a);
}

CYCLOTOME_INLINE Words splat(u64 a) { return Words{} + a; }

// From 2^52 to 2^53 the doubles are the integers, and their bits count up by one.
constexpr double kUnit = 0x1p52;

// 2^52 + a, for a below 2^52.
CYCLOTOME_INLINE Reals raise(Words a) { return Reals(a | Words(splat(kUnit))); }
// Its inverse.
CYCLOTOME_INLINE Words lower(Reals a) { return Words(a) ^ Words(splat(kUnit)); }

// Prefetches `words` words at a distance from `base`. They need not exist: a prefetch never faults.
CYCLOTOME_INLINE void prefetch(const u64* base, ptrdiff_t distance, size_t words) {
  const auto first = reinterpret_cast<std::uintptr_t>(base) + (distance * sizeof(u64));
  CYCLOTOME_UNROLL for (size_t i = 0; i < words; i += kLineWords) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past the row would be undefined
    __builtin_prefetch(reinterpret_cast<const void*>(first + (i * sizeof(u64))));
  }
}

}  // namespace cyclotome::kernels::fma
