// Sums of products on AVX-512 IFMA. The low and the high halves of the products add up apart, in
// tiles of eight vectors, and are reduced at the end.
#include "kernels/avx512ifma/lanes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

constexpr size_t kTileVectors = 8;
constexpr size_t kTileWords = kTileVectors * kLanes;

// Each tile fetches the next, as the CPU's own prefetching falls behind on many streams.
constexpr ptrdiff_t kWordsAhead = kTileWords;

// The sums low + 2^52 * high.
struct Tile {
  CYCLOTOME_INLINE void add(size_t i, Lanes a, Lanes b) {
    low[i] = add_low(low[i], a, b);
    high[i] = add_high(high[i], a, b);
  }

  Lanes low[kTileVectors];
  Lanes high[kTileVectors];
};

u64 radix(u64 q) { return (u64{1} << kWordBits) % q; }

// Reduces a sum below 2^104 by any modulus, in eleven operations.
class WideReducer {
 public:
  explicit WideReducer(u64 q)
      : field_(q), radix_(splat(radix(q))), quotient_(splat(quotient(radix(q), q))) {}

  CYCLOTOME_INLINE Lanes operator()(Lanes low, Lanes high) const {
    high = plus(high, _mm512_srli_epi64(low, kWordBits));
    // Each half's quotient is short by at most 1, which leaves less than 4q.
    const Lanes k = add_high(add_high(zero(), low, field_.reciprocal), high, quotient_);
    const Lanes rest = add_low(add_low(low, high, radix_), k, field_.minus_q);
    return fold(fold(tighten(rest), plus(field_.q, field_.q)), field_.q);
  }

 private:
  Field field_;
  Lanes radix_;
  Lanes quotient_;
};

// One tile of the addend, if any, and the products that add_term() adds to a Tile for each term.
// They stay unreduced for as long as 104 bits hold them: 15 products and a residue.
template <class AddTerm>
CYCLOTOME_INLINE void sum_in_runs(u64* out, const u64* addend, size_t count,
                                  const WideReducer& reduce, AddTerm add_term) {
  constexpr size_t kRun = 15;
  Tile tile{};
  if (addend != nullptr) {
    prefetch(addend, kWordsAhead, kTileWords);
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      tile.low[i] = load(addend + (i * kLanes));
    }
  }
  Fetcher target(out, kWordsAhead);
  size_t term = 0;
  do {
    for (const size_t end = term + kRun < count ? term + kRun : count; term < end; ++term) {
      add_term(tile, term);
    }
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      tile.low[i] = reduce(tile.low[i], tile.high[i]);
      tile.high[i] = zero();
      target.fetch(i * kLanes, tile.low[i]);
    }
  } while (term < count);
  CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) store(out + (i * kLanes), tile.low[i]);
}

// A weighted sum for any modulus and any number of terms.
void general_sum(const Output& out, const u64* const* rows, size_t count, size_t n) {
  const WideReducer reduce(out.modulus.value);
  for (size_t at = 0; at < n; at += kTileWords) {
    const auto add_term = [&](Tile& tile, size_t term) CYCLOTOME_LAMBDA {
      prefetch(rows[term] + at, kWordsAhead, kTileWords);
      CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
        tile.add(i, held(load(rows[term] + at + (i * kLanes))), splat(out.weights[term]));
      }
    };
    sum_in_runs(out.row + at, nullptr, count, reduce, add_term);
  }
}

// A weighted sum modulo an odd q. Its weights are taken times -2^104, which divide_sum() and
// unscale() undo.
struct MontgomerySum {
  static constexpr size_t kMaxTerms = 128;

  static bool takes(const Output& out, size_t count) {
    return out.modulus.value % 2 == 1 && count > 0 && count <= kMaxTerms;
  }

  void prepare(const Output& out, size_t count) {
    row = out.row;
    q = out.modulus.value;
    inverse = word_inverse(q);
    minus_inverse = 0 - inverse;
    room = (u64{1} << kWordBits) - radix(q);
    for (folds = 0; room << folds < q + (count * ((q / 4) + 1));) ++folds;
    const u64 w = scaled(radix(q), q);
    const u128 w_over_q = quotient(w, q);
    for (size_t term = 0; term < count; ++term) {
      const u64 weight = out.weights[term];
      const u64 product = (weight * w) - (static_cast<u64>((weight * w_over_q) >> kWordBits) * q);
      weights[term] = product - (product < q ? 0 : q);
    }
  }

  u64* row;
  u64 q;
  u64 inverse;
  u64 minus_inverse;
  u64 room;   // the last multiple of q below 2^52
  int folds;  // how many halvings bring what divide_sum() leaves within it
  u64 weights[kMaxTerms];
};

// One tile, split among `Sums` sums that share their loads. It also fetches `Lines` lines of each
// row, `ahead` words further on.
template <size_t Sums, size_t Lines>
CYCLOTOME_INLINE void write_tile(const MontgomerySum* sums, const u64* const* rows, size_t count,
                                 size_t at, ptrdiff_t ahead) {
  constexpr size_t kWidth = kTileVectors / Sums;
  Tile tile{};
  CYCLOTOME_UNROLL for (Lanes& low : tile.low) low = splat(kRoundingUp);
  size_t term = 0;
  do {
    const u64* from = rows[term] + at;
    prefetch(from, ahead, Lines * kLanes);
    CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
      const Lanes a = held(load(from + (i * kLanes)));
      CYCLOTOME_UNROLL for (size_t j = 0; j < Sums; ++j) {
        tile.add((j * kWidth) + i, a, splat(sums[j].weights[term]));
      }
    }
  } while (++term < count);

  CYCLOTOME_UNROLL for (size_t j = 0; j < Sums; ++j) {
    const MontgomerySum& sum = sums[j];
    Lanes results[kWidth];
    CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
      results[i] = divide_sum(tile.low[(j * kWidth) + i], tile.high[(j * kWidth) + i], splat(sum.q),
                              splat(sum.minus_inverse));
    }
    for (int left = sum.folds; left-- > 0;) {
      CYCLOTOME_UNROLL for (Lanes& result : results) result = fold(result, splat(sum.room << left));
    }
    CYCLOTOME_UNROLL for (Lanes& result : results) {
      result = unscale(result, splat(sum.q), splat(sum.inverse));
    }
    u64* const out = sum.row + at;
    prefetch(out, kWordsAhead, kWidth * kLanes);
    CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) store(out + (i * kLanes), results[i]);
  }
}

// The sums go through each tile of the rows in pairs, and take turns to fetch the next one's lines.
template <size_t Lines = kTileVectors>
void write_together(const MontgomerySum* sums, size_t size, const u64* const* rows, size_t count,
                    size_t n) {
  if constexpr (Lines > 1) {
    if (size * Lines >= 2 * kTileVectors) {
      write_together<Lines / 2>(sums, size, rows, count, n);
      return;
    }
  }
  constexpr size_t kHalf = kTileWords / 2;
  for (size_t at = 0; at < n; at += kTileWords) {
    for (size_t j = 0; j < size; ++j) {
      const auto ahead = kWordsAhead + static_cast<ptrdiff_t>(j * Lines * kLanes % kTileWords);
      if (j % 2 == 0 && j + 1 == size) {
        write_tile<1, Lines>(sums + j, rows, count, at, ahead);
      } else {
        const size_t half = j % 2 * kHalf;
        write_tile<2, Lines>(sums + (j / 2 * 2), rows, count, at + half, ahead - half);
      }
    }
  }
}

}  // namespace

void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n) {
  constexpr size_t kGroup = 16;
  MontgomerySum group[kGroup];
  size_t size = 0;
  for (size_t j = 0; j < output_count; ++j) {
    if (MontgomerySum::takes(outputs[j], count)) {
      group[size++].prepare(outputs[j], count);
    } else {
      general_sum(outputs[j], rows, count, n);
    }
    if (size == kGroup || (size > 0 && j + 1 == output_count)) {
      write_together(group, size, rows, count, n);
      size = 0;
    }
  }
}

void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
  const WideReducer reduce(q.value);
  for (size_t at = 0; at < n; at += kTileWords) {
    for (const Products* sum = sums; sum < sums + sum_count; ++sum) {
      const auto add_term = [&](Tile& tile, size_t term) CYCLOTOME_LAMBDA {
        const u64* a = sum->a[term] + at;
        const u64* b = sum->b[term] + at;
        Fetcher next_a(a, kWordsAhead);
        Fetcher next_b(b, kWordsAhead);
        CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
          tile.add(i, held(load(a + (i * kLanes))), held(load(b + (i * kLanes))));
          next_a.fetch(i * kLanes, tile.low[i]);
          next_b.fetch(i * kLanes, tile.high[i]);
        }
      };
      sum_in_runs(sum->row + at, sum->addend == nullptr ? nullptr : sum->addend + at, sum->count,
                  reduce, add_term);
    }
  }
}

}  // namespace cyclotome::kernels::avx512ifma
