// What the forward and the inverse transform have in common.
//
// A block of a row is a node of the twiddle tree: the row is node 1, and node i has the halves 2i
// and 2i + 1. A pass holds up to sixteen vectors in registers and takes them through up to four
// layers. The recursion is depth first, so the lower passes run in L1, and it ends in leaves of 128
// words, whose last three layers pair lanes by shuffles.
//
// Values are loose. A smaller prime leaves more room below 2^52, so `Period` layers may pass
// between two reductions.
#pragma once

#include "kernels/avx512ifma/lanes.hpp"

namespace cyclotome::kernels::avx512ifma {

constexpr int kLeafLayers = 4;  // between vectors; three more lie within them
constexpr int kLeafVectors = 1 << kLeafLayers;
constexpr int kLeafPairs = kLeafVectors / 2;
constexpr size_t kLeafWords = kLeafVectors * kLanes;

// How far ahead to prefetch: leaves, and words along each stream of a pass.
constexpr ptrdiff_t kLeavesAhead = 2;
constexpr size_t kWordsAhead = 2 * kLanes;

// How many layers the pass over a block of this size takes. Sixteen streams a page apart overflow
// a set of the L1 cache, so only blocks that lie close together take four.
constexpr int pass_layers(size_t size) {
  const int layers = __builtin_ctzll(size / kLeafWords);
  return layers <= 4 ? layers : 3;
}

// The vectors that belong to the first butterflies of a pass, if all get equal shares.
constexpr int share(int butterflies, int layers) { return 2 * butterflies / layers; }

// -2^52 * w, so that unscale() after the product leaves a product with w.
CYCLOTOME_INLINE Multiplier scaled(Multiplier w, u64 q) {
  return multiplier_of(scaled(w.value + 1, q), q);
}

// The twiddle of node `first + i`. Kept apart, all of a layer's share one address register.
CYCLOTOME_INLINE Factor twiddle(Twiddles roots, size_t first, ptrdiff_t i) {
  const u64* values = roots.values + first;
  const u64* quotients = roots.quotients + first;
  asm("" : "+r"(values), "+r"(quotients));
  return {splat(values[i]), splat(quotients[i])};
}

// The twiddles that lie `depth` layers below a node of sixteen words, repeated to fill the lanes.
// These layers have 7/8 of the table, so they read only the quotients, and recover each w - 1 as
// floor(quotient * q / 2^52).
CYCLOTOME_INLINE Factor lane_twiddles(Twiddles roots, const Field& field, size_t node, int depth) {
  const void* from = roots.quotients + (node << depth);
  Lanes quotients = load(from);
  if (depth == 1) quotients = _mm512_broadcast_i64x2(*static_cast<const __m128i*>(from));
  if (depth == 2) quotients = _mm512_broadcast_i64x4(*static_cast<const __m256i*>(from));
  return {add_high(zero(), quotients, field.q), quotients};
}

// Fetches the lane twiddles of a leaf that is soon to come, a line for each line that is used.
class TwiddleFetcher {
 public:
  CYCLOTOME_INLINE TwiddleFetcher(Twiddles roots, size_t leaf, int depth)
      : depth_(depth),
        lines_(roots.quotients + ((leaf * kLeafPairs) << depth), (kLeavesAhead * kLeafPairs)
                                                                     << depth) {}

  CYCLOTOME_INLINE void fetch(int pair, Lanes after) {
    if ((pair << depth_) % kLanes == 0) lines_.fetch(pair << depth_, after);
  }

 private:
  int depth_;
  Fetcher lines_;
};

// The rows that come next, as distances from the output. Each is fetched over one sweep of the
// output.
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

CYCLOTOME_INLINE void shuffle(Lanes& x, Lanes& y, Lanes into_x, Lanes into_y) {
  const Lanes first = _mm512_permutex2var_epi64(x, into_x, y);
  y = _mm512_permutex2var_epi64(x, into_y, y);
  x = first;
}

// The perfect shuffle of sixteen words. Each one pairs the words of the next layer, in the order
// of lane_twiddles, and four restore the order.
CYCLOTOME_INLINE void interleave(Lanes& x, Lanes& y) {
  shuffle(x, y, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11),
          _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15));
}

// Its inverse. `reversed` also reverses the sixteen words, which commutes with the shuffle.
CYCLOTOME_INLINE void deinterleave(Lanes& x, Lanes& y, bool reversed) {
  if (reversed) {
    shuffle(x, y, _mm512_setr_epi64(15, 13, 11, 9, 7, 5, 3, 1),
            _mm512_setr_epi64(14, 12, 10, 8, 6, 4, 2, 0));
  } else {
    shuffle(x, y, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14),
            _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15));
  }
}

// Each size has its own code, whose strides are constants.
template <size_t Size = kLeafWords, class Direction>
void run(const Direction& direction, u64* out, const u64* in, size_t n) {
  if (n == Size) {
    direction.template block<Size>(out, in, 1);
  } else if constexpr (Size < kMaxTransformSize) {
    run<2 * Size>(direction, out, in, n);
  }
}

}  // namespace cyclotome::kernels::avx512ifma
