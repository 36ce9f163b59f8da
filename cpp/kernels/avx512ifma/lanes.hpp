// Arithmetic on eight 52-bit lanes, shared by the AVX-512 IFMA kernels alone.
//
// IFMA reads only the low 52 bits of a factor. A "loose" lane makes use of that: its value is its
// low 52 bits, and the bits above are garbage.
#pragma once

#include <immintrin.h>

#include "kernels/table.hpp"

#define CYCLOTOME_INLINE [[gnu::always_inline]] inline
#define CYCLOTOME_LAMBDA __attribute__((always_inline))
#define CYCLOTOME_UNROLL _Pragma("GCC unroll 16")

namespace cyclotome::kernels::avx512ifma {

using Lanes = __m512i;
constexpr size_t kLanes = 8;
constexpr int kWordBits = 52;

CYCLOTOME_INLINE Lanes load(const void* from) { return _mm512_loadu_si512(from); }
CYCLOTOME_INLINE void store(void* to, Lanes a) { _mm512_storeu_si512(to, a); }
CYCLOTOME_INLINE Lanes splat(u64 a) { return _mm512_set1_epi64(static_cast<i64>(a)); }
CYCLOTOME_INLINE Lanes zero() { return _mm512_setzero_si512(); }
CYCLOTOME_INLINE Lanes plus(Lanes a, Lanes b) { return _mm512_add_epi64(a, b); }
CYCLOTOME_INLINE Lanes minus(Lanes a, Lanes b) { return _mm512_sub_epi64(a, b); }

// Keeps a loaded vector in a register, or the compiler loads it again for each use.
CYCLOTOME_INLINE Lanes held(Lanes a) {
  asm("" : "+v"(a));
  return a;
}

// Prefetches `words` words at a distance from `base`. They need not exist: a prefetch never faults.
CYCLOTOME_INLINE void prefetch(const u64* base, ptrdiff_t distance, size_t words) {
  const auto first = reinterpret_cast<std::uintptr_t>(base) + (distance * sizeof(u64));
  CYCLOTOME_UNROLL for (size_t i = 0; i < words; i += kLanes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past the row would be undefined
    __builtin_prefetch(reinterpret_cast<const void*>(first + (i * sizeof(u64))));
  }
}

// Prefetches one cache line at a time, each tied to a computed vector. Otherwise the compiler would
// issue them all first, which fills the CPU's miss queue and stalls the arithmetic.
class Fetcher {
 public:
  CYCLOTOME_INLINE Fetcher(const u64* base, ptrdiff_t distance)
      : address_(reinterpret_cast<std::uintptr_t>(base) + (distance * sizeof(u64))) {}

  CYCLOTOME_INLINE void fetch(size_t word, Lanes after) {
    asm("" : "+r"(address_) : "v"(after));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past the row would be undefined
    __builtin_prefetch(reinterpret_cast<const void*>(address_ + (word * sizeof(u64))));
  }

 private:
  std::uintptr_t address_;
};

// sum plus the low or the high 52 bits of a * b.
CYCLOTOME_INLINE Lanes add_low(Lanes sum, Lanes a, Lanes b) {
  return _mm512_madd52lo_epu64(sum, a, b);
}
CYCLOTOME_INLINE Lanes add_high(Lanes sum, Lanes a, Lanes b) {
  return _mm512_madd52hi_epu64(sum, a, b);
}

// The value of a loose lane.
CYCLOTOME_INLINE Lanes tighten(Lanes a) {
  return _mm512_and_si512(a, splat((u64{1} << kWordBits) - 1));
}

// [0, 2 * bound) to [0, bound).
CYCLOTOME_INLINE Lanes fold(Lanes a, Lanes bound) { return _mm512_min_epu64(a, minus(a, bound)); }

// floor(w * 2^52 / q), for w < q.
CYCLOTOME_INLINE u64 quotient(u64 w, u64 q) { return static_cast<u64>((u128{w} << kWordBits) / q); }

// A Multiplier in each lane: w - 1 and floor(w * 2^52 / q). IFMA overwrites its addend, and
// a + a * (w - 1) needs no register to be cleared for it.
struct Factor {
  Lanes value;
  Lanes quotient;
};

CYCLOTOME_INLINE Multiplier multiplier_of(u64 w, u64 q) { return {w - 1, quotient(w, q)}; }
CYCLOTOME_INLINE Factor splat(Multiplier w) { return {splat(w.value), splat(w.quotient)}; }

// A multiple of q to add to a remainder. It costs nothing: the quotient starts from a negative
// value.
struct Lift {
  Lanes negated;
};

CYCLOTOME_INLINE Lift lift(int multiple) { return {_mm512_set1_epi64(-multiple)}; }
CYCLOTOME_INLINE Lift lift(int in_even_lanes, int in_odd_lanes) {
  return {_mm512_set4_epi64(-in_odd_lanes, -in_even_lanes, -in_odd_lanes, -in_even_lanes)};
}

// A modulus below 2^50 in each lane.
struct Field {
  CYCLOTOME_INLINE explicit Field(u64 modulus)
      : q(splat(modulus)),
        minus_q(splat(0 - modulus)),
        reciprocal(splat((u64{1} << kWordBits) / modulus)) {}

  // a * w, loose, in [0, 2q) before the lift (Shoup).
  CYCLOTOME_INLINE Lanes product(Lanes a, Factor w, Lift by = lift(0)) const {
    const Lanes k = add_high(by.negated, a, w.quotient);
    return add_low(add_low(a, a, w.value), k, minus_q);
  }
  // Any loose value to a loose one, in [0, 2q) before the lift.
  CYCLOTOME_INLINE Lanes shrink(Lanes a, Lift by = lift(0)) const {
    return add_low(a, add_high(by.negated, a, reciprocal), minus_q);
  }

  Lanes q;
  Lanes minus_q;
  Lanes reciprocal;
};

// 1 / q modulo 2^64, for an odd q. It is its own inverse to 3 bits, and Newton's step doubles that.
CYCLOTOME_INLINE u64 word_inverse(u64 q) {
  u64 inverse = q;
  for (int step = 0; step < 5; ++step) inverse *= 2 - (q * inverse);
  return inverse;
}

// Any loose value a to -a / 2^52 modulo an odd q, in [0, q): that is the high half of the multiple
// of q whose low half is a (Montgomery). It is the cheapest way to a residue, so kernels multiply
// by -2^52 where that costs little, and end with it.
CYCLOTOME_INLINE Lanes unscale(Lanes a, Lanes q, Lanes inverse_of_q) {
  const Lanes m = add_low(zero(), a, inverse_of_q);
  return add_high(zero(), m, q);
}

// What the low halves of a sum start from, for divide_sum(). The multiple of q that clears their 52
// bits carries 1 out of them unless they are 0, so the shift must round up.
constexpr u64 kRoundingUp = (u64{1} << kWordBits) - 1;

// (low + 2^52 * high) / 2^52 modulo an odd q (Montgomery). For k products of rows below 2^50 and
// weights below q, that is less than (1 + k/4) * q.
CYCLOTOME_INLINE Lanes divide_sum(Lanes low, Lanes high, Lanes q, Lanes minus_inverse_of_q) {
  const Lanes m = add_low(minus_inverse_of_q, low, minus_inverse_of_q);
  return add_high(plus(high, _mm512_srli_epi64(low, kWordBits)), m, q);
}

// -2^52 * w modulo q, for w of at most q.
CYCLOTOME_INLINE u64 scaled(u64 w, u64 q) {
  return static_cast<u64>((u128{q - w} << kWordBits) % q);
}

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, PrefetchHint hint);
void forward_sum(const Output& out, const u64* const* rows, size_t count, size_t n, Twiddles roots,
                 PrefetchHint hint);
void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted, PrefetchHint hint);
u64 weight(u64 w, u64 q);
void columns(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
             u64* scratch);
void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n);
void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q);
void chacha20(u64* out, const u32* state, size_t n);
void invert_cdf(u64* words, size_t n, const u64* thresholds, size_t count);

}  // namespace cyclotome::kernels::avx512ifma
