// Element-wise kernels on AVX2 and NEON, and the table of this instruction set.
#include "kernels/fma/kernels.hpp"
#include "kernels/fma/passes.hpp"

namespace cyclotome::kernels {
namespace fma {
namespace {

// Rounds to nearest while it lives, whatever mode other code has left.
class NearestRounding {
 public:
  NearestRounding() : saved_(control_word()) { change_to(saved_ & ~kRoundingBits); }
  NearestRounding(const NearestRounding&) = delete;
  NearestRounding& operator=(const NearestRounding&) = delete;
  ~NearestRounding() { change_to(saved_); }

 private:
  void change_to(u64 word) const {
    if ((saved_ & kRoundingBits) != 0) set_control_word(word);
  }

  u64 saved_;
};

// The compiler moves arithmetic across a change of mode, but not out of a call that it cannot see.
template <auto Kernel, class Result, class... Arguments>
Result to_nearest(Arguments... arguments) {
  const NearestRounding rounding;
  const volatile auto kernel = Kernel;
  return kernel(arguments...);
}

void multipliers(u64* values, u64* quotients, size_t n, u64 q) {
  for (size_t i = 0; i < n; ++i) {
    double value = centred(values[i], q);
    if (q < kRaisedLimit) value += __builtin_copysign(real(q), value);
    values[i] = __builtin_bit_cast(u64, value);
    quotients[i] = __builtin_bit_cast(u64, value / real(q));
  }
}

// [-q, q) to [0, q).
CYCLOTOME_INLINE Words lift(Words a, u64 q) { return by_sign(a, a + q, a); }
// [0, 2q) to [0, q).
CYCLOTOME_INLINE Words fold(Words a, u64 q) { return by_sign(a - q, a, a - q); }

template <class Element>
CYCLOTOME_INLINE void fill(u64* out, size_t n, Element element) {
#pragma GCC unroll 4
  for (size_t i = 0; i < n; i += kLanes) store(out + i, element(i));
}

void add(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  fill(out, n, [=](size_t i) { return fold(load(a + i) + load(b + i), q); });
}

void subtract(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  fill(out, n, [=](size_t i) { return lift(load(a + i) - load(b + i), q); });
}

void add_where(u64* out, const u64* a, const u64* bits, u64 w, size_t n, u64 q) {
  fill(out, n, [=](size_t i) { return fold(fold(load(a + i), q) + (-load(bits + i) & w), q); });
}

// An automorphism of X^n + 1 reads whole lines, in no order that the CPU could foresee. Plain loads
// are faster than a vector gather.
void gather(u64* out, const u64* in, const u32* sources, size_t n) {
  constexpr size_t kAhead = 256;
  for (size_t at = 0; at < n; at += kLineWords) {
    if (at + kAhead < n) prefetch(in, sources[at + kAhead], 1);
    CYCLOTOME_UNROLL for (size_t i = 0; i < kLineWords; ++i) out[at + i] = in[sources[at + i]];
  }
}

// Any word as a double: its halves convert exactly, and their sum rounds once.
CYCLOTOME_INLINE Reals to_reals(Words a) {
  constexpr double kHighUnit = kUnit * 0x1p32;
  const auto high = Reals((a >> 32) | Words(splat(kHighUnit)));
  return (high - (kHighUnit + kUnit)) + raise(a & 0xffffffff);
}

void rounded_sum(u64* out, const u64* const* rows, const double* weights, size_t count, size_t n) {
  constexpr size_t kWidth = 4;
  constexpr ptrdiff_t kAhead = 64;
  for (size_t at = 0; at < n; at += kWidth * kLanes) {
    Reals sums[kWidth];
    CYCLOTOME_UNROLL for (Reals& sum : sums) sum = splat(0.5);
    for (size_t term = 0; term < count; ++term) {
      prefetch(rows[term] + at, kAhead, kWidth * kLanes);
      CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
        sums[i] += to_reals(load(rows[term] + at + (i * kLanes))) * weights[term];
      }
    }
    CYCLOTOME_UNROLL for (size_t i = 0; i < kWidth; ++i) {
      store(out + at + (i * kLanes), lower(truncate(sums[i]) + kUnit));
    }
  }
}

}  // namespace
}  // namespace fma

constinit const Table kFma = {
    .name = fma::kName,
    .modulus_limit = u64{1} << 50,
    .size_divisor = 128,
    .multipliers = fma::to_nearest<fma::multipliers>,
    .forward = fma::to_nearest<fma::forward>,
    .forward_sum = nullptr,
    .inverse = fma::to_nearest<fma::inverse>,
    .weight = fma::weight,
    .columns = fma::to_nearest<fma::columns>,
    .add = fma::add,
    .subtract = fma::subtract,
    .add_where = fma::add_where,
    .gather = fma::gather,
    .weighted_sums = fma::to_nearest<fma::weighted_sums>,
    .small_sums = fma::to_nearest<fma::small_sums>,
    .product_sums = fma::to_nearest<fma::product_sums>,
    .rounded_sum = fma::rounded_sum,
    .complex_layer = fma::complex_layer,
    .chacha20 = fma::chacha20,
    .invert_cdf = fma::invert_cdf,
};

}  // namespace cyclotome::kernels
