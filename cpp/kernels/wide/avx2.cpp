#include <immintrin.h>

#include "kernels/wide/kernels.hpp"

namespace cyclotome::kernels {
namespace {

struct Avx2 {
  using Words [[gnu::vector_size(32)]] = u64;
  using HalfWords [[gnu::vector_size(32)]] = u32;

  [[gnu::always_inline]] static Words multiply_halves(Words a, Words b) {
    return Words(_mm256_mul_epu32(__m256i(a), __m256i(b)));
  }

  // One product of half-words gives both terms that cross a low half with a high one.
  [[gnu::always_inline]] static Words add_products(Words a, Words b, Words c, Words d) {
    const auto swapped = [](Words x) { return HalfWords(_mm256_shuffle_epi32(__m256i(x), 0xb1)); };
    const auto crossed = Words((HalfWords(a) * swapped(b)) + (HalfWords(c) * swapped(d)));
    return multiply_halves(a, b) + multiply_halves(c, d) + (crossed << 32) +
           (crossed & ~u64{0xffffffff});
  }

  [[gnu::always_inline]] static Words fold(Words a, Words bound) {
    const auto less = __m256d(a - bound);
    return Words(_mm256_blendv_pd(less, __m256d(a), less));
  }
};

}  // namespace

Table wide_avx2() { return wide::Kernels<Avx2>::table("avx2, wide"); }

}  // namespace cyclotome::kernels
