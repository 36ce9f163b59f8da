// Element-wise kernels on AVX-512 IFMA, and the table of this instruction set.
#include "kernels/avx512ifma/lanes.hpp"

namespace cyclotome::kernels {
namespace avx512ifma {
namespace {

// The CPU's own prefetching falls behind on many short streams.
constexpr ptrdiff_t kWordsAhead = 128;

Multiplier multiplier(u64 w, u64 q) { return {w, static_cast<u64>((u128{w} << kWordBits) / q)}; }

void add(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  for (size_t i = 0; i < n; i += kLanes) {
    store(out + i, fold(plus(load(a + i), load(b + i)), splat(q)));
  }
}

void subtract(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  for (size_t i = 0; i < n; i += kLanes) {
    store(out + i, fold(minus(plus(load(a + i), splat(q)), load(b + i)), splat(q)));
  }
}

void add_where(u64* out, const u64* a, const u64* bits, u64 w, size_t n, u64 q) {
  for (size_t i = 0; i < n; i += kLanes) {
    const Lanes addend = _mm512_and_si512(splat(w), minus(zero(), load(bits + i)));
    store(out + i, fold(plus(fold(load(a + i), splat(q)), addend), splat(q)));
  }
}

// An automorphism of X^n + 1 only shuffles within each aligned eight words and moves them as one.
// Their lines come in no order that the CPU could foresee.
void gather(u64* out, const u64* in, const u32* sources, size_t n) {
  constexpr size_t kAhead = 256;
  for (size_t i = 0; i < n; i += kLanes) {
    if (i + kAhead < n) prefetch(in, sources[i + kAhead], 1);
    const Lanes indices =
        _mm512_cvtepu32_epi64(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources + i)));
    const u64 first = sources[i] & ~(kLanes - 1);
    const bool together = _mm512_cmpge_epu64_mask(minus(indices, splat(first)), splat(kLanes)) == 0;
    store(out + i, together ? _mm512_permutexvar_epi64(indices, load(in + first))
                            : _mm512_i64gather_epi64(indices, in, sizeof(u64)));
  }
}

// The constants that reduce low + 2^52 * high, a value below 2^104, in four multiplications.
class WideReducer {
 public:
  WideReducer() = default;
  explicit WideReducer(u64 q)
      : q_(q), reciprocal_((u64{1} << kWordBits) / q), radix_{(u64{1} << kWordBits) % q, 0} {
    radix_.quotient = static_cast<u64>((u128{radix_.value} << kWordBits) / q);
  }

  CYCLOTOME_INLINE Lanes operator()(Lanes low, Lanes high) const {
    high = plus(high, _mm512_srli_epi64(low, kWordBits));
    // Each half's quotient is short by at most 1, which leaves less than 4q.
    const Lanes quotient =
        add_high(add_high(zero(), low, splat(reciprocal_)), high, splat(radix_.quotient));
    const Lanes rest = add_low(add_low(low, high, splat(radix_.value)), quotient, splat(0 - q_));
    return fold(fold(tighten(rest), splat(2 * q_)), splat(q_));
  }

 private:
  u64 q_;
  u64 reciprocal_;
  Multiplier radix_;
};

constexpr size_t kTileVectors = 8;
constexpr size_t kTileWords = kTileVectors * kLanes;

// One tile of the sum of rows[term][i] * factor(term, i), unreduced for as long as 104 bits hold
// it: 15 products and a residue.
template <class FactorAt>
CYCLOTOME_INLINE void accumulate(u64* out, const u64* addend, const u64* const* rows,
                                 FactorAt factor, size_t count, size_t at,
                                 const WideReducer reduce) {
  constexpr size_t kRun = 15;
  Lanes low[kTileVectors] = {};
  if (addend != nullptr) {
    prefetch(addend + at, kWordsAhead, kTileWords);
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) low[i] =
        load(addend + at + (i * kLanes));
  }
  for (size_t term = 0; term < count;) {
    Lanes high[kTileVectors] = {};
    for (const size_t end = term + kRun < count ? term + kRun : count; term < end; ++term) {
      CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
        Lanes a = load(rows[term] + at + (i * kLanes));
        Lanes b = factor(term, at + (i * kLanes));
        asm("" : "+v"(a), "+v"(b));  // or the compiler loads them once for each half
        low[i] = add_low(low[i], a, b);
        high[i] = add_high(high[i], a, b);
      }
    }
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) low[i] = reduce(low[i], high[i]);
  }
  prefetch(out + at, kWordsAhead, kTileWords);
  CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) store(out + at + (i * kLanes), low[i]);
}

void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n) {
  constexpr size_t kGroup = 16;  // outputs that share a tile
  for (size_t first = 0; first < output_count; first += kGroup) {
    const size_t size = output_count - first < kGroup ? output_count - first : kGroup;
    const Output* group = outputs + first;
    WideReducer reducers[kGroup];
    for (size_t j = 0; j < size; ++j) reducers[j] = WideReducer(group[j].modulus.value);
    for (size_t at = 0; at < n; at += kTileWords) {
      for (size_t j = 0; j < size; ++j) {
        // The outputs take turns to fetch the rows ahead.
        for (size_t term = j; term < count; term += size) {
          prefetch(rows[term] + at, kWordsAhead, kTileWords);
        }
        const auto factor = [weights = group[j].weights](size_t term, size_t) {
          return splat(weights[term]);
        };
        accumulate(group[j].row, nullptr, rows, factor, count, at, reducers[j]);
      }
    }
  }
}

void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
  const WideReducer reducer(q.value);
  for (size_t at = 0; at < n; at += kTileWords) {
    for (const Products* sum = sums; sum < sums + sum_count; ++sum) {
      const auto factor = [a = sum->a, b = sum->b](size_t term, size_t i) {
        prefetch(a[term] + i, kWordsAhead, 1);
        prefetch(b[term] + i, kWordsAhead, 1);
        return load(b[term] + i);
      };
      accumulate(sum->row, sum->addend, sum->a, factor, sum->count, at, reducer);
    }
  }
}

void rounded_sum(u64* out, const u64* const* rows, const double* weights, size_t count, size_t n) {
  constexpr size_t kWidth = 4;
  for (size_t at = 0; at < n; at += kWidth * kLanes) {
    __m512d sums[kWidth];
    for (__m512d& sum : sums) sum = _mm512_set1_pd(0.5);
    for (size_t term = 0; term < count; ++term) {
      const __m512d weight = _mm512_set1_pd(weights[term]);
      for (size_t i = 0; i < kWidth; ++i) {
        prefetch(rows[term] + at + (i * kLanes), kWordsAhead, 1);
        const __m512d value = _mm512_cvtepi64_pd(load(rows[term] + at + (i * kLanes)));
        sums[i] = _mm512_add_pd(sums[i], _mm512_mul_pd(value, weight));
      }
    }
    for (size_t i = 0; i < kWidth; ++i)
      store(out + at + (i * kLanes), _mm512_cvttpd_epi64(sums[i]));
  }
}

}  // namespace
}  // namespace avx512ifma

const Table kAvx512Ifma = {
    .name = "avx512ifma",
    .modulus_limit = u64{1} << 50,
    .size_divisor = 128,
    .multiplier = avx512ifma::multiplier,
    .forward = avx512ifma::forward,
    .inverse = avx512ifma::inverse,
    .add = avx512ifma::add,
    .subtract = avx512ifma::subtract,
    .add_where = avx512ifma::add_where,
    .gather = avx512ifma::gather,
    .weighted_sums = avx512ifma::weighted_sums,
    .product_sums = avx512ifma::product_sums,
    .rounded_sum = avx512ifma::rounded_sum,
    .chacha20 = avx512ifma::chacha20,
    .invert_cdf = avx512ifma::invert_cdf,
};

}  // namespace cyclotome::kernels
