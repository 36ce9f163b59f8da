// Element-wise kernels on AVX-512 IFMA, and the table of this instruction set.
#include "kernels/avx512ifma/lanes.hpp"
#include "kernels/complex_layers.hpp"

namespace cyclotome::kernels {
namespace avx512ifma {
namespace {

struct ComplexLanes {
  using Reals [[gnu::vector_size(64)]] = double;

  static DoubleWord<Reals> product(Reals a, Reals b) {
    return {a * b, _mm512_fmsub_pd(a, b, a * b)};
  }
};

// The CPU's own prefetching falls behind on many short streams.
constexpr ptrdiff_t kWordsAhead = 128;

void multipliers(u64* values, u64* quotients, size_t n, u64 q) {
  for (size_t i = 0; i < n; ++i) {
    const Multiplier w = multiplier_of(values[i], q);
    values[i] = w.value;
    quotients[i] = w.quotient;
  }
}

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

// An automorphism of X^n + 1 moves aligned groups of eight words, and shuffles within each. The
// hardware prefetcher cannot predict their order. In other rings it moves long runs.
void gather(u64* out, const u64* in, const u32* sources, size_t n) {
  constexpr size_t kAhead = 256;
  const Lanes rising = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0);
  for (size_t i = 0; i < n; i += kLanes) {
    if (i + kAhead < n) prefetch(in, sources[i + kAhead], 1);
    const Lanes indices =
        _mm512_cvtepu32_epi64(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources + i)));
    const u64 first = sources[i] & ~(kLanes - 1);
    if (_mm512_cmpge_epu64_mask(minus(indices, splat(first)), splat(kLanes)) == 0) {
      store(out + i, _mm512_permutexvar_epi64(indices, load(in + first)));
    } else if (_mm512_cmpneq_epu64_mask(minus(indices, splat(sources[i])), rising) == 0) {
      store(out + i, load(in + sources[i]));
    } else {
      store(out + i, _mm512_i64gather_epi64(indices, in, sizeof(u64)));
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
    .multipliers = avx512ifma::multipliers,
    .forward = avx512ifma::forward,
    .forward_sum = avx512ifma::forward_sum,
    .inverse = avx512ifma::inverse,
    .weight = avx512ifma::weight,
    .columns = avx512ifma::columns,
    .add = avx512ifma::add,
    .subtract = avx512ifma::subtract,
    .add_where = avx512ifma::add_where,
    .gather = avx512ifma::gather,
    .weighted_sums = avx512ifma::weighted_sums,
    .small_sums = nullptr,
    .product_sums = avx512ifma::product_sums,
    .rounded_sum = avx512ifma::rounded_sum,
    .complex_layer = ComplexKernel<avx512ifma::ComplexLanes>::run,
    .chacha20 = avx512ifma::chacha20,
    .invert_cdf = avx512ifma::invert_cdf,
};

}  // namespace cyclotome::kernels
