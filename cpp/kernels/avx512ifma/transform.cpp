// The negacyclic transform on AVX-512 IFMA.
//
// A block of a row is a node of the twiddle tree: the row is node 1, and node i has the halves 2i
// and 2i + 1. A pass holds up to sixteen vectors in registers and takes them through up to four
// layers. The recursion is depth first, so the lower passes run in L1, and it ends in leaves of 128
// words, whose last three layers pair lanes by shuffles.
//
// Values are loose. A smaller prime leaves more room below 2^52, so `Period` layers may pass
// between two reductions: 1 below 2^50, 2 below 2^49 and 4 below 2^47.
#include "kernels/avx512ifma/lanes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

constexpr int kLeafLayers = 4;  // between vectors; three more lie within them
constexpr int kLeafVectors = 1 << kLeafLayers;
constexpr int kLeafPairs = kLeafVectors / 2;
constexpr size_t kLeafWords = kLeafVectors * kLanes;
constexpr ptrdiff_t kLeavesAhead = 2;  // for prefetching

// How many layers the pass over a block of this size takes. Sixteen streams a page apart overflow
// a set of the L1 cache, so only blocks that lie close together take four.
int pass_layers(size_t size) {
  const int layers = __builtin_ctzll(size / kLeafWords);
  if (layers <= 4) return layers;
  return layers <= 6 ? layers - 3 : 3;
}

CYCLOTOME_INLINE Factor twiddle(Twiddles roots, size_t node) {
  return {splat(roots.values[node]), splat(roots.quotients[node])};
}

// The twiddles that lie `depth` layers below a node of sixteen words, repeated to fill the lanes.
// These layers have 7/8 of the table, so they read only the quotients, and recover each value as
// floor(quotient * q / 2^52) + 1.
CYCLOTOME_INLINE Factor lane_twiddles(Twiddles roots, const Field& field, size_t node, int depth) {
  const void* from = roots.quotients + (node << depth);
  Lanes quotients = load(from);
  if (depth == 1) quotients = _mm512_broadcast_i64x2(*static_cast<const __m128i*>(from));
  if (depth == 2) quotients = _mm512_broadcast_i64x4(*static_cast<const __m256i*>(from));
  return {add_high(splat(1), quotients, field.q), quotients};
}

// Fetches the lane twiddles of a leaf that is soon to come.
CYCLOTOME_INLINE void prefetch_twiddles(Twiddles roots, size_t leaf) {
  CYCLOTOME_UNROLL for (int depth = 1; depth <= 3; ++depth) {
    const ptrdiff_t words = ptrdiff_t{kLeafPairs} << depth;
    prefetch(roots.quotients + (leaf * words), kLeavesAhead * words, words);
  }
}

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

// Cooley-Tukey. A layer moves a value by at most q either way.
template <int Period>
class Forward {
 public:
  Forward(u64 q, Twiddles roots)
      : field_(q), room_(splat(Period * q)), minus_room_(splat(0 - (Period * q))), roots_(roots) {}

  void block(u64* out, const u64* in, size_t size, size_t node) const {
    const int layers = pass_layers(size);
    if (layers == 1) pass<1>(out, in, size, node);
    if (layers == 2) pass<2>(out, in, size, node);
    if (layers == 3) pass<3>(out, in, size, node);
    if (layers == 4) pass<4>(out, in, size, node);
    const size_t part = size >> layers;
    if (part == kLeafWords) {
      leaves(out, layers == 0 ? in : out, size, node << layers);
      return;
    }
    for (size_t at = 0, child = node << layers; at < size; at += part, ++child) {
      block(out + at, out + at, part, child);
    }
  }

 private:
  CYCLOTOME_INLINE void butterfly(Lanes& x, Lanes& y, Factor w, int layer) const {
    if (layer % Period == 0) {
      // A step towards the middle of [0, 2^52) leaves room for Period layers at both ends.
      const __mmask8 upper = _mm512_test_epi64_mask(x, splat(u64{1} << 51));
      x = plus(x, _mm512_mask_blend_epi64(upper, room_, minus_room_));
    }
    const Lanes product = field_.add_product(field_.minus_q, y, w);
    y = minus(x, product);
    x = plus(x, product);
  }

  template <int Layers>
  CYCLOTOME_INLINE void across(Lanes* v, size_t node) const {
    CYCLOTOME_UNROLL for (int layer = 0; layer < Layers; ++layer) {
      const int half = 1 << (Layers - 1 - layer);
      CYCLOTOME_UNROLL for (int pair = 0; pair < 1 << (Layers - 1); ++pair) {
        const int group = pair / half;
        const int i = pair + (group * half);
        butterfly(v[i], v[i + half], twiddle(roots_, (node << layer) + group), layer);
      }
    }
  }

  template <int Layers>
  [[gnu::noinline]] void pass(u64* out, const u64* in, size_t size, size_t node) const {
    const Forward local = *this;  // which no store can alias
    const size_t stride = size >> Layers;
    for (size_t at = 0; at < stride; at += kLanes) {
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) v[i] = load(in + at + (i * stride));
      local.across<Layers>(v, node);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(out + at + (i * stride), v[i]);
    }
  }

  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t size, size_t node) const {
    const Forward local = *this;
    for (size_t at = 0; at < size; at += kLeafWords, ++node) {
      prefetch_twiddles(local.roots_, node);
      Lanes v[kLeafVectors];
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) v[i] = load(in + at + (i * kLanes));
      local.across<kLeafLayers>(v, node);
      CYCLOTOME_UNROLL for (int depth = 1; depth <= 3; ++depth) {
        CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; i += 2) {
          const size_t pair = (node * kLeafPairs) + (i / 2);
          interleave(v[i], v[i + 1]);
          local.butterfly(v[i], v[i + 1], lane_twiddles(local.roots_, local.field_, pair, depth),
                          kLeafLayers + depth - 1);
        }
      }
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) {
        if (i % 2 == 0) interleave(v[i], v[i + 1]);
        store(out + at + (i * kLanes), local.field_.finish(local.field_.shrink(v[i])));
      }
    }
  }

  Field field_;
  Lanes room_;
  Lanes minus_room_;
  Twiddles roots_;
};

// Gentleman-Sande. Values enter and leave a pass in [0, 2q), and a layer doubles the sums. Nodes
// are numbered and visited from the right here, so that the twiddles are read in order.
template <int Period>
class Inverse {
 public:
  Inverse(u64 q, Twiddles roots, Multiplier scale, Multiplier twisted)
      : field_(q), offset_(splat(q << Period)), roots_(roots), scale_(scale), twisted_(twisted) {}

  template <bool Root>
  void block(u64* out, const u64* in, size_t size, size_t node) const {
    const int layers = pass_layers(size);
    const size_t part = size >> layers;
    if (layers == 0) {
      leaves<Root>(out, in, size, node);
    } else if (part == kLeafWords) {
      leaves<false>(out, in, size, node << layers);
    } else {
      for (size_t at = size, child = node << layers; at > 0; ++child) {
        at -= part;
        block<false>(out + at, in + at, part, child);
      }
    }
    if (layers == 1) pass<1, Root>(out, size, node);
    if (layers == 2) pass<2, Root>(out, size, node);
    if (layers == 3) pass<3, Root>(out, size, node);
    if (layers == 4) pass<4, Root>(out, size, node);
  }

 private:
  CYCLOTOME_INLINE void butterfly(Lanes& x, Lanes& y, Factor w, bool reduce) const {
    const Lanes sum = plus(x, y);
    y = field_.add_product(zero(), minus(plus(y, offset_), x), w);
    x = reduce ? field_.shrink(sum) : sum;
  }

  // The transform's last layer, which takes the scale and reduces fully.
  CYCLOTOME_INLINE void last_butterfly(Lanes& x, Lanes& y) const {
    butterfly(x, y, splat(twisted_), false);
    x = field_.finish(field_.add_product(zero(), x, splat(scale_)));
    y = field_.finish(y);
  }

  template <int Layers, bool Root>
  CYCLOTOME_INLINE void across(Lanes* v, size_t node) const {
    CYCLOTOME_UNROLL for (int layer = Layers - 1; layer >= 0; --layer) {
      const int half = 1 << (Layers - 1 - layer);
      CYCLOTOME_UNROLL for (int pair = 0; pair < 1 << (Layers - 1); ++pair) {
        const int group = pair / half;
        const int i = pair + (group * half);
        if (Root && layer == 0) {
          last_butterfly(v[i], v[i + half]);
        } else {
          butterfly(v[i], v[i + half], twiddle(roots_, ((node + 1) << layer) - 1 - group),
                    layer % Period == 0);
        }
      }
    }
  }

  template <int Layers, bool Root>
  [[gnu::noinline]] void pass(u64* row, size_t size, size_t node) const {
    const Inverse local = *this;  // which no store can alias
    const size_t stride = size >> Layers;
    for (size_t at = 0; at < stride; at += kLanes) {
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) v[i] = load(row + at + (i * stride));
      local.across<Layers, Root>(v, node);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(row + at + (i * stride), v[i]);
    }
  }

  // Each sixteen words are reversed for the lane layers, to meet their twiddles in order.
  template <bool Root>
  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t size, size_t node) const {
    const Inverse local = *this;
    for (size_t at = size; at > 0; ++node) {
      at -= kLeafWords;
      prefetch_twiddles(local.roots_, node);
      prefetch(in + at, -kLeavesAhead * ptrdiff_t{kLeafWords}, kLeafWords);
      prefetch(out + at, -kLeavesAhead * ptrdiff_t{kLeafWords}, kLeafWords);
      Lanes v[kLeafVectors];
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) {
        v[i] = load(in + at + (i * kLanes));
        if (i % 2 == 1) deinterleave(v[i - 1], v[i], true);
      }
      CYCLOTOME_UNROLL for (int depth = 3; depth >= 1; --depth) {
        CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; i += 2) {
          const size_t pair = ((node + 1) * kLeafPairs) - 1 - (i / 2);
          // The input is below q, so the first layer's sums are small enough as they are.
          local.butterfly(v[i + 1], v[i], lane_twiddles(local.roots_, local.field_, pair, depth),
                          depth != 3 && (kLeafLayers + depth - 1) % Period == 0);
          deinterleave(v[i], v[i + 1], depth == 1);
        }
      }
      local.across<kLeafLayers, Root>(v, node);
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) store(out + at + (i * kLanes), v[i]);
    }
  }

  Field field_;
  Lanes offset_;  // a multiple of q above every value that enters a layer
  Twiddles roots_;
  Multiplier scale_;
  Multiplier twisted_;
};

}  // namespace

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots) {
  if (q >> 47 == 0) return Forward<4>(q, roots).block(out, in, n, 1);
  if (q >> 49 == 0) return Forward<2>(q, roots).block(out, in, n, 1);
  Forward<1>(q, roots).block(out, in, n, 1);
}

void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted) {
  if (q >> 47 == 0) return Inverse<4>(q, roots, scale, twisted).block<true>(out, in, n, 1);
  if (q >> 49 == 0) return Inverse<2>(q, roots, scale, twisted).block<true>(out, in, n, 1);
  Inverse<1>(q, roots, scale, twisted).block<true>(out, in, n, 1);
}

}  // namespace cyclotome::kernels::avx512ifma
