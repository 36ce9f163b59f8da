// The inverse transform on AVX-512 IFMA, by Gentleman-Sande butterflies.
//
// Products and reduced sums span 2q, and a layer doubles the span of its sums. So a run of Period
// layers, which ends by reducing its sums, takes 2^(Period + 1) * q of room: Period is 1 below
// 2^50, 2 below 2^49 and 4 below 2^47. Every pass ends a run.
//
// A difference y - x must not be negative. To save adding an offset, a product or reduced sum is
// lifted by q for each layer to come in its run where it is in a y, and by -q where it is in an x.
// Then y lies just above x in each of them, and the lifts cancel in the sum that ends the run.
//
// Nodes are numbered and visited from the right here, so that the twiddles are read in order.
#include "kernels/avx512ifma/passes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

constexpr size_t kCachedWords = 4096;  // a block that its parts leave in L1

template <int Period>
class Inverse {
 public:
  Inverse(u64 q, Twiddles roots, Multiplier scale, Multiplier twisted, Lookahead ahead)
      : field_(q),
        offset_(splat(q << Period)),
        inverse_of_q_(word_inverse(q)),
        roots_(roots),
        scale_(scaled(scale, q)),
        twisted_(scaled(twisted, q)),
        ahead_(ahead) {}

  // Leaves the block lifted by `multiple` times q.
  template <size_t Size, bool Root = true>
  void block(u64* out, const u64* in, size_t node, int multiple = 0) const {
    constexpr int kLayers = pass_layers(Size);
    constexpr size_t kPart = Size >> kLayers;
    if constexpr (kPart == kLeafWords) {
      leaves<kLayers, Root && kLayers == 0>(out, in, node << kLayers);
    } else {
      for (int i = 1 << kLayers, child = 0; i-- > 0; ++child) {
        block<kPart, false>(out + (i * kPart), in + (i * kPart), (node << kLayers) + child,
                            multiple_before(0, kLayers, i));
      }
    }
    if constexpr (kLayers > 0) pass<Size, kLayers, Root>(out, node, multiple);
  }

 private:
  // The multiple of q that lifts part i of a pass before this step, which pairs i with i + 2^step.
  CYCLOTOME_INLINE static int multiple_before(int step, int layers, int i) {
    if (step == layers) return 0;
    const int left = ((layers - 1 - step) % Period) + 1;
    return (2 * __builtin_popcount((i >> step) & ((1 << left) - 1))) - left;
  }

  // The lane layers have an offset in place of lifts.
  CYCLOTOME_INLINE void lane_butterfly(Lanes& x, Lanes& y, Factor w, bool reduces, Lift by) const {
    const Lanes sum = plus(x, y);
    y = field_.product(minus(plus(y, offset_), x), w, by);
    x = reduces ? field_.shrink(sum, by) : sum;
  }

  CYCLOTOME_INLINE void butterfly(Lanes& x, Lanes& y, Factor w, bool reduces, Lift by) const {
    const Lanes sum = plus(x, y);
    y = field_.product(minus(y, x), w, by);
    x = reduces ? field_.shrink(sum, by) : sum;
  }

  // The transform's last layer, which takes the scale and reduces fully.
  CYCLOTOME_INLINE void last_butterfly(Lanes& x, Lanes& y) const {
    butterfly(x, y, splat(twisted_), false, lift(0));
    x = unscale(field_.product(x, splat(scale_)), field_.q, splat(inverse_of_q_));
    y = unscale(y, field_.q, splat(inverse_of_q_));
  }

  template <int Layers, bool Root, class Meanwhile>
  CYCLOTOME_INLINE void across(Lanes* v, size_t node, Lift results, Meanwhile meanwhile) const {
    CYCLOTOME_UNROLL for (int step = 0; step < Layers; ++step) {
      const int layer = Layers - 1 - step;
      const int half = 1 << step;
      CYCLOTOME_UNROLL for (int pair = 0; pair < 1 << (Layers - 1); ++pair) {
        const int group = pair / half;
        const int i = pair + (group * half);
        if (Root && layer == 0) {
          last_butterfly(v[i], v[i + half]);
        } else {
          butterfly(v[i], v[i + half], twiddle(roots_, node << layer, (1 << layer) - 1 - group),
                    layer % Period == 0,
                    layer == 0 ? results : lift(multiple_before(step + 1, Layers, i)));
        }
        meanwhile((step << (Layers - 1)) + pair, v[i + half]);
      }
    }
  }

  template <size_t Size, int Layers, bool Root>
  [[gnu::noinline]] void pass(u64* row, size_t node, int multiple) const {
    const Inverse local = *this;  // which no store can alias
    constexpr size_t kStride = Size >> Layers;
    for (u64* at = row; at < row + kStride; at += kLanes) {
      Fetcher column(at, kWordsAhead);
      Fetcher hint(row + ((at - row) << Layers), Root ? local.ahead_.second : local.ahead_.first);
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        for (int i = share(turn, Layers); i < share(turn + 1, Layers); ++i) {
          if (Size > kCachedWords) column.fetch(i * kStride, after);
          if (Root || kStride == kLeafWords) hint.fetch(i * kLanes, after);
        }
      };
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) v[i] = load(at + (i * kStride));
      local.across<Layers, Root>(v, node, lift(multiple), fetch);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(at + (i * kStride), v[i]);
    }
  }

  // The leaves under a pass of this many layers. Each sixteen words are reversed for the lane
  // layers, to meet their twiddles in order.
  template <int Layers, bool Root>
  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t node) const {
    const Inverse local = *this;
    for (int leaf = 1 << Layers; leaf-- > 0; ++node) {
      const size_t at = leaf * kLeafWords;
      Fetcher source(in + at, -kLeavesAhead * ptrdiff_t{kLeafWords});
      Fetcher target(out + at, -kLeavesAhead * ptrdiff_t{kLeafWords});
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        (turn % 2 == 0 ? source : target).fetch(kLeafWords - ((1 + (turn / 2)) * kLanes), after);
      };
      Lanes v[kLeafVectors];
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) {
        v[i] = load(in + at + (i * kLanes));
        if (i % 2 == 1) deinterleave(v[i - 1], v[i], true);
      }
      CYCLOTOME_UNROLL for (int depth = 3; depth >= 1; --depth) {
        TwiddleFetcher twiddles(local.roots_, node, depth);
        CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; i += 2) {
          const size_t pair = ((node + 1) * kLeafPairs) - 1 - (i / 2);
          // After the last of these layers, the even lanes go to v[i + 1] and the odd ones to v[i].
          const Lift by = depth > 1 ? lift(0)
                                    : lift(multiple_before(0, kLeafLayers, i + 1),
                                           multiple_before(0, kLeafLayers, i));
          // The input is below q, so the first layer's sums are small enough as they are.
          local.lane_butterfly(v[i + 1], v[i],
                               lane_twiddles(local.roots_, local.field_, pair, depth),
                               depth == 1 || (depth == 2 && Period == 1), by);
          deinterleave(v[i], v[i + 1], depth == 1);
          twiddles.fetch(i / 2, v[i]);
        }
      }
      local.across<kLeafLayers, Root>(v, node, lift(multiple_before(0, Layers, leaf)), fetch);
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) store(out + at + (i * kLanes), v[i]);
    }
  }

  Field field_;
  Lanes offset_;  // a multiple of q above every value that enters a lane layer
  u64 inverse_of_q_;
  Twiddles roots_;
  Multiplier scale_;
  Multiplier twisted_;
  Lookahead ahead_;
};

}  // namespace

void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted, PrefetchHint hint) {
  const Lookahead ahead(out, hint);
  if (q >> 47 == 0) {
    run(Inverse<4>(q, roots, scale, twisted, ahead), out, in, n);
  } else if (q >> 49 == 0) {
    run(Inverse<2>(q, roots, scale, twisted, ahead), out, in, n);
  } else {
    run(Inverse<1>(q, roots, scale, twisted, ahead), out, in, n);
  }
}

}  // namespace cyclotome::kernels::avx512ifma
