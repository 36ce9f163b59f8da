#include <immintrin.h>

#include "kernels/wide/kernels.hpp"

namespace cyclotome::kernels {
namespace {

struct Avx512 {
  using Words [[gnu::vector_size(64)]] = u64;

  [[gnu::always_inline]] static Words multiply_halves(Words a, Words b) {
    return Words(_mm512_mul_epu32(__m512i(a), __m512i(b)));
  }
  [[gnu::always_inline]] static Words add_products(Words a, Words b, Words c, Words d) {
    return (a * b) + (c * d);
  }
  [[gnu::always_inline]] static Words fold(Words a, Words bound) {
    return Words(_mm512_min_epu64(__m512i(a), __m512i(a - bound)));
  }
};

}  // namespace

Table wide_avx512() { return wide::Kernels<Avx512>::table("avx512, wide"); }

}  // namespace cyclotome::kernels
