// What the forward and the inverse transform have in common.
//
// A block of a row is a node of the twiddle tree: the row is node 1, and node i has the halves 2i
// and 2i + 1. A pass takes blocks through two layers, four vectors at a time, or through the one
// layer that is left over. The recursion is depth first until a block fits well into L1. It ends in
// leaves of four vectors, which have two layers between vectors and the rest between lanes.
//
// Between passes a row holds doubles. Which passes must reduce them depends on q and n alone.
#pragma once

#include "kernels/fma/field.hpp"

namespace cyclotome::kernels::fma {

constexpr size_t kLeafWords = 4 * kLanes;
constexpr int kLaneLayers = __builtin_ctzll(kLanes);
constexpr size_t kCachedWords = 2048;

// The size of the blocks that a pass over blocks of this size leaves.
constexpr size_t part_of(size_t size) { return size == 2 * kLeafWords ? kLeafWords : size / 4; }

// Below this, the forward transform keeps its values above 2^52, and twiddles are +-[q, 3q/2].
// Other primes have twiddles within +-q/2.
constexpr u64 kRaisedLimit = u64{1} << 47;

// A twiddle w, and w / q.
struct Factor {
  Reals value;
  Reals quotient;
};

CYCLOTOME_INLINE Factor splat(Multiplier w) {
  return {splat(__builtin_bit_cast(double, w.value)),
          splat(__builtin_bit_cast(double, w.quotient))};
}

CYCLOTOME_INLINE Factor twiddle(Twiddles roots, size_t node) {
  return splat(Multiplier{roots.values[node], roots.quotients[node]});
}

// a * w within +-q * (1/2 + |a| * e), for |a * w / q| of at most 2^51. The error e of the quotient
// is 2^-55 for w within +-q/2, and else 2^-53.
CYCLOTOME_INLINE Reals multiply(const Field& field, Reals a, Factor w) {
  const Reals k = fused_add(a, w.quotient, splat(kRounder)) - kRounder;
  return field.remainder(a, w.value, a * w.value, k);
}

// The same with e = 2^-52 * |w| / q, and a longer latency. It serves the layers between lanes,
// which have most of the twiddles, and so halves the bytes that a transform reads of them.
CYCLOTOME_INLINE Reals multiply(const Field& field, Reals a, Reals w) {
  const Reals product = a * w;
  return field.remainder(a, w, product, field.quotient(product));
}

struct Quad {
  Reals a, b, c, d;
};

CYCLOTOME_INLINE Quad load_quad(const u64* from, size_t stride) {
  return {load<Reals>(from), load<Reals>(from + stride), load<Reals>(from + (2 * stride)),
          load<Reals>(from + (3 * stride))};
}

CYCLOTOME_INLINE void store_quad(u64* to, size_t stride, const Quad& v) {
  store(to, v.a);
  store(to + stride, v.b);
  store(to + (2 * stride), v.c);
  store(to + (3 * stride), v.d);
}

template <size_t Width>
CYCLOTOME_INLINE void exchange(Quad& v) {
  exchange<Width>(v.a, v.b);
  exchange<Width>(v.c, v.d);
}

// finish(i, start(i)) for each i < count, with each start one turn early. A butterfly is a long
// chain, and the CPU does not look far enough ahead to overlap several layers of them by itself.
template <class Start, class Finish>
CYCLOTOME_INLINE void pipeline(size_t count, Start start, Finish finish) {
  Quad waiting = start(0);
#pragma GCC unroll 2
  for (size_t i = 1; i < count; ++i) {
    const Quad next = start(i);
    finish(i - 1, waiting);
    waiting = next;
  }
  finish(count - 1, waiting);
}

// The same in three steps.
template <class Start, class Middle, class Finish>
CYCLOTOME_INLINE void pipeline(size_t count, Start start, Middle middle, Finish finish) {
  Quad waiting = start(0);
  const auto both = [&](size_t i) CYCLOTOME_LAMBDA {
    const Quad current = waiting;
    if (i + 1 < count) waiting = start(i + 1);
    return middle(i, current);
  };
  pipeline(count, both, finish);
}

// The rows that come next, as distances from the output.
struct Lookahead {
  Lookahead(const u64* out, PrefetchHint hint)
      : first(distance(out, hint.first)), second(distance(out, hint.second)) {}

  static ptrdiff_t distance(const u64* from, const u64* to) {
    const auto address = [](const u64* row) { return reinterpret_cast<std::intptr_t>(row); };
    return to == nullptr ? 0 : (address(to) - address(from)) / ptrdiff_t{sizeof(u64)};
  }

  ptrdiff_t first;
  ptrdiff_t second;
};

}  // namespace cyclotome::kernels::fma
