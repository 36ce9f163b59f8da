// The forward transform on AVX-512 IFMA, by Cooley-Tukey butterflies.
//
// A layer moves a value by at most q either way. A reduction puts the x of each butterfly into
// Period * q + [0, 2q), so Period layers take (2 * Period + 2) * q of room: Period is 1 below 2^50,
// 3 below 2^49 and 7 below 2^48. Below about 2^47 there is room for the whole transform.
#include "kernels/avx512ifma/passes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

constexpr int kNever = 64;
constexpr size_t kLeastFetched = 1024;  // a smaller block has just been left in L1

// With `Residues`, the first layer multiplies by -2^52 and the leaves end in unscale(). Without,
// the results stay loose.
template <int Period, bool Residues = true>
class Forward {
 public:
  Forward(u64 q, size_t n, Twiddles roots, Lookahead ahead)
      : field_(q),
        origin_(Period == kNever ? __builtin_ctzll(n) : Period),
        inverse_of_q_(word_inverse(q)),
        scale_(multiplier_of(scaled(1, q), q)),
        twisted_(scaled(Multiplier{roots.values[1], roots.quotients[1]}, q)),
        roots_(roots),
        ahead_(ahead) {}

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
  // `height` counts this layer and those below it.
  CYCLOTOME_INLINE void butterfly(Lanes& x, Lanes& y, Factor w, int height, bool first) const {
    if (first && Residues) {
      x = field_.product(x, splat(scale_), lift(origin_));
      w = splat(twisted_);
    } else if (first) {
      x = add_low(x, splat(origin_), field_.q);
    } else if (height % Period == 0) {
      x = field_.shrink(x, lift(Period));
    }
    const Lanes product = field_.product(y, w, lift(-1));
    y = minus(x, product);
    x = plus(x, product);
  }

  template <size_t Size, int Layers, bool Root, class Meanwhile>
  CYCLOTOME_INLINE void across(Lanes* v, size_t node, Meanwhile meanwhile) const {
    CYCLOTOME_UNROLL for (int layer = 0; layer < Layers; ++layer) {
      const int half = 1 << (Layers - 1 - layer);
      CYCLOTOME_UNROLL for (int pair = 0; pair < 1 << (Layers - 1); ++pair) {
        const int group = pair / half;
        const int i = pair + (group * half);
        butterfly(v[i], v[i + half], twiddle(roots_, node << layer, group),
                  __builtin_ctzll(Size) - layer, Root && layer == 0);
        meanwhile((layer << (Layers - 1)) + pair, v[i]);
      }
    }
  }

  template <size_t Size, int Layers, bool Root>
  [[gnu::noinline]] void pass(u64* out, const u64* in, size_t node) const {
    const Forward local = *this;  // which no store can alias
    constexpr size_t kStride = Size >> Layers;
    for (size_t at = 0; at < kStride; at += kLanes) {
      // The last columns fetch the first ones of the next block.
      Fetcher column(in + at, kWordsAhead + (at + kWordsAhead < kStride ? 0 : Size - kStride));
      Fetcher target(out + at, kWordsAhead);
      Fetcher sequel(out + (at << Layers), local.ahead_.first);
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        for (int i = share(turn, Layers); i < share(turn + 1, Layers); ++i) {
          if (Root || Size >= kLeastFetched) column.fetch(i * kStride, after);
          if (Root) target.fetch(i * kStride, after);
          if (kStride == kLeafWords) sequel.fetch(i * kLanes, after);
        }
      };
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) v[i] = load(in + at + (i * kStride));
      local.across<Size, Layers, Root>(v, node, fetch);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(out + at + (i * kStride), v[i]);
    }
  }

  template <bool Root>
  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t size, size_t node) const {
    const Forward local = *this;
    for (size_t at = 0; at < size; at += kLeafWords, ++node) {
      Fetcher sequel(out + at, local.ahead_.second);
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        if (turn % 2 == 0) sequel.fetch(turn / 2 * kLanes, after);
      };
      Lanes v[kLeafVectors];
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) v[i] = load(in + at + (i * kLanes));
      local.across<kLeafWords, kLeafLayers, Root>(v, node, fetch);
      CYCLOTOME_UNROLL for (int depth = 1; depth <= 3; ++depth) {
        TwiddleFetcher twiddles(local.roots_, node, depth);
        CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; i += 2) {
          const size_t pair = (node * kLeafPairs) + (i / 2);
          interleave(v[i], v[i + 1]);
          local.butterfly(v[i], v[i + 1], lane_twiddles(local.roots_, local.field_, pair, depth),
                          4 - depth, false);
          twiddles.fetch(i / 2, v[i]);
        }
      }
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) {
        if (i % 2 == 0) interleave(v[i], v[i + 1]);
        if (Residues) v[i] = unscale(v[i], local.field_.q, splat(local.inverse_of_q_));
        store(out + at + (i * kLanes), v[i]);
      }
    }
  }

  Field field_;
  int origin_;  // the multiple of q that the values start from
  u64 inverse_of_q_;
  Multiplier scale_;
  Multiplier twisted_;
  Twiddles roots_;
  Lookahead ahead_;
};

}  // namespace

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Sequel sequel) {
  const Lookahead ahead(out, sequel);
  const u64 unreduced = ((2 * __builtin_ctzll(n)) + 2) * q;
  if (sequel.only_a_factor && unreduced >> (kWordBits - 1) == 0) {
    // Loose values below 2^51, with q below 2^48: the sums stay within their 104 bits.
    run(Forward<kNever, false>(q, n, roots, ahead), out, in, n);
  } else if (unreduced >> kWordBits == 0) {
    run(Forward<kNever>(q, n, roots, ahead), out, in, n);
  } else if (q >> 48 == 0) {
    run(Forward<7>(q, n, roots, ahead), out, in, n);
  } else if (q >> 49 == 0) {
    run(Forward<3>(q, n, roots, ahead), out, in, n);
  } else {
    run(Forward<1>(q, n, roots, ahead), out, in, n);
  }
}

}  // namespace cyclotome::kernels::avx512ifma
