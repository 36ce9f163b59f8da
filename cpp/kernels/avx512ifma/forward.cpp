// The forward transform on AVX-512 IFMA, by Cooley-Tukey butterflies.
//
// A layer moves a value by at most q either way. A reduction puts the x of each butterfly into
// Period * q + [0, 2q), so Period layers take (2 * Period + 2) * q of room: Period is 1 below 2^50,
// 3 below 2^49 and 7 below 2^48. Below about 2^47 there is room for the whole transform.
#include "kernels/avx512ifma/passes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

constexpr int kNever = 64;
constexpr size_t kMinPrefetchWords = 1024;  // a smaller block has just been left in L1

// What a layer's values come from.
enum class Start : std::uint8_t { kRow, kSum, kLayer };

// The input as a weighted sum, or as a plain row if the count is 0.
struct Terms {
  const u64* const* rows;
  const u64* weights;
  size_t count;
};

// With `Residues`, the first layer multiplies by -2^52 and the leaves end in unscale(). Without,
// the results stay loose.
template <int Period, bool Residues = true>
class Forward {
 public:
  Forward(u64 q, size_t n, Terms terms, Twiddles roots, Lookahead ahead)
      : field_(q),
        origin_(Period == kNever ? __builtin_ctzll(n) : Period),
        inverse_of_q_(word_inverse(q)),
        scale_(multiplier_of(scaled(1, q), q)),
        twisted_(scaled(Multiplier{roots.values[1], roots.quotients[1]}, q)),
        roots_(roots),
        ahead_(ahead),
        rows_(terms.rows),
        count_(terms.count) {
    for (size_t term = 0; term < count_; ++term) {
      const u64 weight = scaled(terms.weights[term], q);
      weights_[term] = Residues ? scaled(q - weight, q) : (q - weight) % q;
    }
  }

  template <size_t Size, bool Root = true>
  void block(u64* out, const u64* in, size_t node) const {
    constexpr int kLayers = pass_layers(Size);
    constexpr size_t kPart = Size >> kLayers;
    if constexpr (kLayers > 0) {
      if constexpr (Root) {
        count_ > 0 ? summing_pass<Size, kLayers>(out) : pass<Size, kLayers, true>(out, in, node);
      } else {
        pass<Size, kLayers, false>(out, in, node);
      }
    }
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
  CYCLOTOME_INLINE void butterfly(Lanes& x, Lanes& y, Factor w, int height, Start start) const {
    if (start == Start::kRow && Residues) {
      x = field_.product(x, splat(scale_), lift(origin_));
      w = splat(twisted_);
    } else if (start == Start::kRow) {
      x = add_low(x, splat(origin_), field_.q);
    } else if (start == Start::kLayer && height % Period == 0) {
      x = field_.shrink(x, lift(Period));
    }
    const Lanes product = field_.product(y, w, lift(-1));
    y = minus(x, product);
    x = plus(x, product);
  }

  template <size_t Size, int Layers, Start From, class Meanwhile>
  CYCLOTOME_INLINE void across(Lanes* v, size_t node, Meanwhile meanwhile) const {
    CYCLOTOME_UNROLL for (int layer = 0; layer < Layers; ++layer) {
      const int half = 1 << (Layers - 1 - layer);
      CYCLOTOME_UNROLL for (int pair = 0; pair < 1 << (Layers - 1); ++pair) {
        const int group = pair / half;
        const int i = pair + (group * half);
        butterfly(v[i], v[i + half], twiddle(roots_, node << layer, group),
                  __builtin_ctzll(Size) - layer, layer == 0 ? From : Start::kLayer);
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
      Fetcher hint(out + (at << Layers), local.ahead_.first);
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        for (int i = share(turn, Layers); i < share(turn + 1, Layers); ++i) {
          if (Root || Size >= kMinPrefetchWords) column.fetch(i * kStride, after);
          if (Root) target.fetch(i * kStride, after);
          if (kStride == kLeafWords) hint.fetch(i * kLanes, after);
        }
      };
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) v[i] = load(in + at + (i * kStride));
      local.across<Size, Layers, Root ? Start::kRow : Start::kLayer>(v, node, fetch);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(out + at + (i * kStride), v[i]);
    }
  }

  // The first pass, on a sum. That comes out scaled and within the range of a reduction.
  template <size_t Size, int Layers>
  [[gnu::noinline]] void summing_pass(u64* out) const {
    const Forward local = *this;
    constexpr size_t kStride = Size >> Layers;
    const Lanes origin = add_low(zero(), splat(origin_), field_.q);
    const Lanes minus_inverse = splat(0 - inverse_of_q_);
    for (size_t at = 0; at < kStride; at += kLanes) {
      Lanes low[1 << Layers];
      Lanes v[1 << Layers];
      CYCLOTOME_UNROLL for (Lanes& lanes : low) lanes = splat(kRoundingUp);
      CYCLOTOME_UNROLL for (Lanes& lanes : v) lanes = origin;
      size_t term = 0;
      do {
        const u64* in = local.rows_[term] + at;
        const Lanes weight = splat(local.weights_[term]);
        CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) {
          const Lanes a = held(load(in + (i * kStride)));
          low[i] = add_low(low[i], a, weight);
          v[i] = add_high(v[i], a, weight);
          prefetch(in + (i * kStride), kWordsAhead, 1);
        }
      } while (++term < local.count_);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) {
        v[i] = divide_sum(low[i], v[i], local.field_.q, minus_inverse);
      }
      Fetcher target(out + at, kWordsAhead);
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        for (int i = share(turn, Layers); i < share(turn + 1, Layers); ++i) {
          target.fetch(i * kStride, after);
        }
      };
      local.across<Size, Layers, Start::kSum>(v, 1, fetch);
      CYCLOTOME_UNROLL for (int i = 0; i < 1 << Layers; ++i) store(out + at + (i * kStride), v[i]);
    }
  }

  template <bool Root>
  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t size, size_t node) const {
    const Forward local = *this;
    for (size_t at = 0; at < size; at += kLeafWords, ++node) {
      Fetcher hint(out + at, local.ahead_.second);
      const auto fetch = [&](int turn, Lanes after) CYCLOTOME_LAMBDA {
        if (turn % 2 == 0) hint.fetch(turn / 2 * kLanes, after);
      };
      Lanes v[kLeafVectors];
      CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; ++i) v[i] = load(in + at + (i * kLanes));
      local.across<kLeafWords, kLeafLayers, Root ? Start::kRow : Start::kLayer>(v, node, fetch);
      CYCLOTOME_UNROLL for (int depth = 1; depth <= 3; ++depth) {
        TwiddleFetcher twiddles(local.roots_, node, depth);
        CYCLOTOME_UNROLL for (int i = 0; i < kLeafVectors; i += 2) {
          const size_t pair = (node * kLeafPairs) + (i / 2);
          interleave(v[i], v[i + 1]);
          local.butterfly(v[i], v[i + 1], lane_twiddles(local.roots_, local.field_, pair, depth),
                          4 - depth, Start::kLayer);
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
  const u64* const* rows_;
  size_t count_;
  u64 weights_[kMaxFusedRows] = {};  // times 2^52 for divide_sum(), and the first layer's factor
};

void transform(u64* out, const u64* in, Terms terms, size_t n, u64 q, Twiddles roots,
               PrefetchHint hint) {
  const Lookahead ahead(out, hint);
  const u64 unreduced = ((2 * __builtin_ctzll(n)) + 2) * q;
  if (hint.skip_reduction && unreduced >> (kWordBits - 1) == 0) {
    // Loose values below 2^51, with q below 2^48: the sums stay within their 104 bits.
    run(Forward<kNever, false>(q, n, terms, roots, ahead), out, in, n);
  } else if (unreduced >> kWordBits == 0) {
    run(Forward<kNever>(q, n, terms, roots, ahead), out, in, n);
  } else if (q >> 48 == 0) {
    run(Forward<7>(q, n, terms, roots, ahead), out, in, n);
  } else if (q >> 49 == 0) {
    run(Forward<3>(q, n, terms, roots, ahead), out, in, n);
  } else {
    run(Forward<1>(q, n, terms, roots, ahead), out, in, n);
  }
}

}  // namespace

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, PrefetchHint hint) {
  transform(out, in, {}, n, q, roots, hint);
}

void forward_sum(const Output& out, const u64* const* rows, size_t count, size_t n, Twiddles roots,
                 PrefetchHint hint) {
  transform(out.row, rows[0], {rows, out.weights, count}, n, out.modulus.value, roots, hint);
}

}  // namespace cyclotome::kernels::avx512ifma
