// The negacyclic transform on AVX-512 IFMA.
//
// A block of a row is a node of the twiddle tree: the row is node 1, and node i has the halves 2i
// and 2i + 1. A pass holds up to sixteen vectors in registers and takes them through up to four
// layers. The recursion is depth first, so the lower passes run in L1, and it ends in leaves of 128
// words, whose last three layers pair lanes by shuffles.
//
// Values are loose. A smaller prime leaves more room below 2^52, so `Period` layers may pass
// between two reductions: 1 below 2^50 and 2 below 2^49. Below about 2^47, the inverse takes 4 and
// the forward transform needs none.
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
constexpr int pass_layers(size_t size) {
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

// The rows that come next, as distances from the output. Each is fetched over one sweep of the
// output.
struct Lookahead {
  Lookahead(const u64* out, Sequel sequel)
      : first(distance(out, sequel.first)), second(distance(out, sequel.second)) {}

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

constexpr int kNever = 64;

// Cooley-Tukey. A layer moves a value by at most q either way, and `room` is that of all the
// layers up to the next reduction.
template <int Period, bool Reduces = true>
class Forward {
 public:
  Forward(u64 q, u64 room, Twiddles roots, Lookahead ahead)
      : field_(q), room_(splat(room)), minus_room_(splat(0 - room)), roots_(roots), ahead_(ahead) {}

  template <size_t Size, bool Root = true>
  void block(u64* out, const u64* in, size_t node) const {
    constexpr int kLayers = pass_layers(Size);
    constexpr size_t kPart = Size >> kLayers;
    if constexpr (kLayers > 0) pass<Size, kLayers, Root>(out, in, node);
    if constexpr (kPart == kLeafWords) {
      leaves<Root && kLayers == 0>(out, kLayers > 0 ? out : in, Size, node << kLayers);
    } else {
      for (size_t at = 0, child = node << kLayers; at < Size; at += kPart, ++child) {
        block<kPart, false>(out + at, out + at, child);
      }
    }
  }

 private:
  CYCLOTOME_INLINE void butterfly(Lanes& x, Lanes& y, Factor w, int layer, bool first) const {
    if (first) {
      x = plus(x, room_);
    } else if (Period != kNever && layer % Period == 0) {
      // A step towards the middle of [0, 2^52) leaves room for Period layers at both ends.
      const __mmask8 upper = _mm512_test_epi64_mask(x, splat(u64{1} << 51));
      x = plus(x, _mm512_mask_blend_epi64(upper, room_, minus_room_));
    }
    const Lanes product = field_.add_product(field_.minus_q, y, w);
    y = minus(x, product);
    x = plus(x, product);
  }

  template <int Layers, bool Root>
  CYCLOTOME_INLINE void across(Lanes* v, size_t node) const {
    CYCLOTOME_UNROLL for (int layer = 0; layer < Layers; ++layer) {
      const int half = 1 << (Layers - 1 - layer);
      CYCLOTOME_UNROLL for (int pair = 0; pair < 1 << (Layers - 1); ++pair) {
        const int group = pair / half;
        const int i = pair + (group * half);
        butterfly(v[i], v[i + half], twiddle(roots_, (node << layer) + group), layer,
                  Root && layer == 0);
      }
    }
  }

  template <size_t Size, int Layers, bool Root>
  [[gnu::noinline]] void pass(u64* out, const u64* in, size_t node) const {
    const Forward local = *this;  // which no store can alias
    constexpr size_t kStride = Size >> Layers;
    for (size_t at = 0; at < kStride; at += kLanes) {
      if (kStride == kLeafWords) prefetch(out + (at << Layers), ahead_.first, kLanes << Layers);
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) {
        if (kStride > kLeafWords) prefetch(in + at + (i * kStride), 8 * kLanes, 1);
        v[i] = load(in + at + (i * kStride));
      }
      local.across<Layers, Root>(v, node);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(out + at + (i * kStride), v[i]);
    }
  }

  template <bool Root>
  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t size, size_t node) const {
    const Forward local = *this;
    for (size_t at = 0; at < size; at += kLeafWords, ++node) {
      prefetch_twiddles(local.roots_, node);
      prefetch(out + at, local.ahead_.second, kLeafWords);
      Lanes v[kLeafVectors];
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) v[i] = load(in + at + (i * kLanes));
      local.across<kLeafLayers, Root>(v, node);
      CYCLOTOME_UNROLL for (int depth = 1; depth <= 3; ++depth) {
        CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; i += 2) {
          const size_t pair = (node * kLeafPairs) + (i / 2);
          interleave(v[i], v[i + 1]);
          local.butterfly(v[i], v[i + 1], lane_twiddles(local.roots_, local.field_, pair, depth),
                          kLeafLayers + depth - 1, false);
        }
      }
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) {
        if (i % 2 == 0) interleave(v[i], v[i + 1]);
        store(out + at + (i * kLanes),
              Reduces ? local.field_.finish(local.field_.shrink(v[i])) : v[i]);
      }
    }
  }

  Field field_;
  Lanes room_;
  Lanes minus_room_;
  Twiddles roots_;
  Lookahead ahead_;
};

// Gentleman-Sande. Values enter and leave a pass in [0, 2q), and a layer doubles the sums. Nodes
// are numbered and visited from the right here, so that the twiddles are read in order.
template <int Period>
class Inverse {
 public:
  Inverse(u64 q, Twiddles roots, Multiplier scale, Multiplier twisted, Lookahead ahead)
      : field_(q),
        offset_(splat(q << Period)),
        roots_(roots),
        scale_(scale),
        twisted_(twisted),
        ahead_(ahead) {}

  template <size_t Size, bool Root = true>
  void block(u64* out, const u64* in, size_t node) const {
    constexpr int kLayers = pass_layers(Size);
    constexpr size_t kPart = Size >> kLayers;
    if constexpr (kPart == kLeafWords) {
      leaves<Root && kLayers == 0>(out, in, Size, node << kLayers);
    } else {
      for (size_t at = Size, child = node << kLayers; at > 0; ++child) {
        at -= kPart;
        block<kPart, false>(out + at, in + at, child);
      }
    }
    if constexpr (kLayers > 0) pass<Size, kLayers, Root>(out, node);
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

  template <size_t Size, int Layers, bool Root>
  [[gnu::noinline]] void pass(u64* row, size_t node) const {
    const Inverse local = *this;  // which no store can alias
    constexpr size_t kStride = Size >> Layers;
    for (u64* at = row; at < row + kStride; at += kLanes) {
      if (Root || kStride == kLeafWords) {
        prefetch(row + ((at - row) << Layers), Root ? ahead_.second : ahead_.first,
                 kLanes << Layers);
      }
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) v[i] = load(at + (i * kStride));
      local.across<Layers, Root>(v, node);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(at + (i * kStride), v[i]);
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
  Lookahead ahead_;
};

// Each size has its own code, whose strides are constants.
template <size_t Size = kLeafWords, class Direction>
void run(const Direction& direction, u64* out, const u64* in, size_t n) {
  if (n == Size) {
    direction.template block<Size>(out, in, 1);
  } else if constexpr (Size < kLongestTransform) {
    run<2 * Size>(direction, out, in, n);
  }
}

}  // namespace

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Sequel sequel) {
  const Lookahead ahead(out, sequel);
  const u64 whole_room = __builtin_ctzll(n) * q;
  const u64 largest = (2 * whole_room) + q;
  if (sequel.only_a_factor && largest >> (kWordBits - 1) == 0) {
    // Loose values below 2^51, with q below 2^48: the sums stay within their 104 bits.
    run(Forward<kNever, false>(q, whole_room, roots, ahead), out, in, n);
  } else if (largest >> kWordBits == 0) {
    run(Forward<kNever>(q, whole_room, roots, ahead), out, in, n);
  } else if (q >> 49 == 0) {
    run(Forward<2>(q, 2 * q, roots, ahead), out, in, n);
  } else {
    run(Forward<1>(q, q, roots, ahead), out, in, n);
  }
}

void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted, Sequel sequel) {
  const Lookahead ahead(out, sequel);
  if (q >> 47 == 0) {
    run(Inverse<4>(q, roots, scale, twisted, ahead), out, in, n);
  } else if (q >> 49 == 0) {
    run(Inverse<2>(q, roots, scale, twisted, ahead), out, in, n);
  } else {
    run(Inverse<1>(q, roots, scale, twisted, ahead), out, in, n);
  }
}

}  // namespace cyclotome::kernels::avx512ifma
