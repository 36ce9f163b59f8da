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
    asm("" : "+v"(a), "+v"(b));  // or the compiler loads them once for each half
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
// They are reduced after each `run` terms.
template <class AddTerm>
CYCLOTOME_INLINE void sum_in_runs(u64* out, const u64* addend, size_t count, size_t run,
                                  const WideReducer& reduce, AddTerm add_term) {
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
    for (const size_t end = term + run < count ? term + run : count; term < end; ++term) {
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
        tile.add(i, load(rows[term] + at + (i * kLanes)), splat(out.weights[term]));
      }
    };
    sum_in_runs(out.row + at, nullptr, count, 15, reduce, add_term);
  }
}

// A weighted sum modulo an odd q. Its weights are taken times 2^52, and Montgomery's reduction
// divides by that again in four operations. As rows are below 2^50, that leaves less than
// (1 + count / 4) * q, and each halving of this bound takes two more.
class MontgomerySum {
 public:
  static constexpr size_t kMostTerms = 60;

  static bool takes(const Output& out, size_t count) {
    return out.modulus.value % 2 == 1 && count > 0 && count <= kMostTerms;
  }

  void prepare(const Output& out, size_t count) {
    row_ = out.row;
    q_ = out.modulus.value;
    u64 inverse = q_;  // modulo 2^3, and each of Newton's steps doubles that
    for (int step = 0; step < 5; ++step) inverse *= 2 - (q_ * inverse);
    minus_inverse_ = 0 - inverse;
    const u64 w = radix(q_);
    const u128 w_over_q = quotient(w, q_);
    for (size_t term = 0; term < count; ++term) {
      const u64 weight = out.weights[term];
      const u64 product = (weight * w) - (static_cast<u64>((weight * w_over_q) >> kWordBits) * q_);
      weights_[term] = product - (product < q_ ? 0 : q_);
    }
  }

  // The tile at this place. It also fetches `Lines` lines of each row, `ahead` words further on.
  template <size_t Lines>
  CYCLOTOME_INLINE void write(const u64* const* rows, size_t count, size_t at,
                              ptrdiff_t ahead) const {
    Tile tile{};
    // From this start, the shift below rounds up, as the multiple of q that clears `low` does.
    CYCLOTOME_UNROLL for (Lanes& low : tile.low) low = splat((u64{1} << kWordBits) - 1);
    size_t term = 0;
    do {
      const u64* from = rows[term] + at;
      const Lanes weight = splat(weights_[term]);
      Fetcher source(from, ahead);
      CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
        tile.add(i, load(from + (i * kLanes)), weight);
        if (i < Lines) source.fetch(i * kLanes, weight);
      }
    } while (++term < count);

    const Lanes q = splat(q_);
    const Lanes minus_inverse = splat(minus_inverse_);
    u64* const out = row_ + at;
    Fetcher target(out, kWordsAhead);
    Lanes sums[kTileVectors];
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      const Lanes multiple = add_low(minus_inverse, tile.low[i], minus_inverse);
      sums[i] =
          add_high(plus(tile.high[i], _mm512_srli_epi64(tile.low[i], kWordBits)), multiple, q);
      target.fetch(i * kLanes, sums[i]);
    }
    CYCLOTOME_UNROLL for (int doublings = 3; doublings > 0; --doublings) {
      if (count + 4 <= size_t{4} << doublings) continue;
      const Lanes bound = _mm512_slli_epi64(q, doublings);
      CYCLOTOME_UNROLL for (Lanes& sum : sums) sum = fold(sum, bound);
    }
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      store(out + (i * kLanes), fold(sums[i], q));
    }
  }

 private:
  u64* row_;
  u64 q_;
  u64 minus_inverse_;
  u64 weights_[kMostTerms];
};

// The sums share each tile of the rows, and take turns to fetch the lines of one to come.
template <size_t Lines = kTileVectors>
void write_together(const MontgomerySum* sums, size_t size, const u64* const* rows, size_t count,
                    size_t n) {
  if constexpr (Lines > 1) {
    if (size * Lines >= 2 * kTileVectors) {
      write_together<Lines / 2>(sums, size, rows, count, n);
      return;
    }
  }
  for (size_t at = 0; at < n; at += kTileWords) {
    for (size_t j = 0; j < size; ++j) {
      const auto turn = static_cast<ptrdiff_t>(j * Lines * kLanes % kTileWords);
      sums[j].write<Lines>(rows, count, at, kWordsAhead + turn);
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

// One factor may be a loose one from forward(): below 2^51, and below 2q if q is large. A run keeps
// such products and a residue within 104 bits.
void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
  const WideReducer reduce(q.value);
  const size_t run = q.value >> 49 == 0 ? 15 : 7;
  for (size_t at = 0; at < n; at += kTileWords) {
    for (const Products* sum = sums; sum < sums + sum_count; ++sum) {
      const auto add_term = [&](Tile& tile, size_t term) CYCLOTOME_LAMBDA {
        const u64* a = sum->a[term] + at;
        const u64* b = sum->b[term] + at;
        Fetcher next_a(a, kWordsAhead);
        Fetcher next_b(b, kWordsAhead);
        CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
          tile.add(i, load(a + (i * kLanes)), load(b + (i * kLanes)));
          next_a.fetch(i * kLanes, tile.low[i]);
          next_b.fetch(i * kLanes, tile.high[i]);
        }
      };
      sum_in_runs(sum->row + at, sum->addend == nullptr ? nullptr : sum->addend + at, sum->count,
                  run, reduce, add_term);
    }
  }
}

}  // namespace cyclotome::kernels::avx512ifma
