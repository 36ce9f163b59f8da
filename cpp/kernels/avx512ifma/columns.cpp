// Short transforms on AVX-512 IFMA. Values are below 2q, or below 4q after a split or within a
// merge (Harvey).
#include "kernels/columns.hpp"

#include "kernels/avx512ifma/lanes.hpp"

namespace cyclotome::kernels::avx512ifma {
namespace {

class Arithmetic {
 public:
  using Vector = Lanes;
  using Twiddle = Factor;
  struct Sum {
    Lanes low;
    Lanes high;
  };
  static constexpr size_t kLanes = avx512ifma::kLanes;
  static constexpr size_t kRun = kMaxMatrix;

  explicit Arithmetic(u64 q)
      : field_(q),
        twice_q_(splat(2 * q)),
        minus_inverse_(splat(0 - word_inverse(q))),
        coarse_shift_(splat(coarse_bits(q))),
        coarse_reciprocal_(splat((u64{1} << (kWordBits + coarse_bits(q))) / q)) {}

  CYCLOTOME_INLINE static Lanes read(const u64* from) { return load(from); }
  CYCLOTOME_INLINE Lanes residue(Lanes a) const { return fold(a, field_.q); }
  CYCLOTOME_INLINE static void store(u64* to, Lanes a) { avx512ifma::store(to, a); }

  CYCLOTOME_INLINE static void transpose(Lanes (&square)[kLanes]) {
    Lanes pairs[kLanes];
    Lanes quads[kLanes];
    CYCLOTOME_UNROLL for (size_t i = 0; i < kLanes; i += 2) {
      pairs[i] = _mm512_unpacklo_epi64(square[i], square[i + 1]);
      pairs[i + 1] = _mm512_unpackhi_epi64(square[i], square[i + 1]);
    }
    interleave<2>(quads, pairs);
    interleave<4>(square, quads);
  }

  CYCLOTOME_INLINE static Factor twiddle(Multiplier w) { return splat(w); }
  CYCLOTOME_INLINE Lanes product(Lanes a, Factor w) const { return tighten(field_.product(a, w)); }
  CYCLOTOME_INLINE Lanes narrow(Lanes a) const { return fold(a, twice_q_); }
  CYCLOTOME_INLINE Lanes difference(Lanes a, Lanes b) const {
    return _mm512_min_epu64(minus(a, b), plus(minus(a, b), twice_q_));
  }
  CYCLOTOME_INLINE void split(Lanes& x, Lanes& y, Lanes turned) const {
    const Lanes a = narrow(x);
    x = plus(a, turned);
    y = minus(plus(a, twice_q_), turned);
  }
  CYCLOTOME_INLINE void merge(Lanes& x, Lanes& y) const {
    const Lanes sum = plus(x, y);
    y = minus(plus(x, twice_q_), y);
    x = narrow(sum);
  }

  CYCLOTOME_INLINE static Sum empty_sum() { return {splat(kRoundingUp), zero()}; }
  CYCLOTOME_INLINE static void add(Sum& sum, Lanes a, u64 w) {
    const Lanes weight = held(splat(w));
    sum = {add_low(sum.low, a, weight), add_high(sum.high, a, weight)};
  }
  CYCLOTOME_INLINE static void carry(Sum& /*sum*/) {}
  // Montgomery's step leaves up to 129q, which may pass 52 bits. So the quotient of Barrett's comes
  // from the upper bits.
  CYCLOTOME_INLINE Lanes total(const Sum& sum) const {
    const Lanes a = divide_sum(sum.low, sum.high, field_.q, minus_inverse_);
    const Lanes k = add_high(zero(), _mm512_srlv_epi64(a, coarse_shift_), coarse_reciprocal_);
    return tighten(add_low(a, k, field_.minus_q));
  }

 private:
  static u64 coarse_bits(u64 q) { return q >> 40 == 0 ? 0 : 8; }

  // The even and the odd pairs of lanes, of vectors that are this far apart.
  template <size_t Gap>
  CYCLOTOME_INLINE static void interleave(Lanes (&out)[kLanes], const Lanes (&in)[kLanes]) {
    CYCLOTOME_UNROLL for (size_t i = 0; i < kLanes; ++i) {
      if ((i & Gap) != 0) continue;
      out[i] = _mm512_shuffle_i64x2(in[i], in[i + Gap], 0x88);
      out[i + Gap] = _mm512_shuffle_i64x2(in[i], in[i + Gap], 0xdd);
    }
  }

  Field field_;
  Lanes twice_q_;
  Lanes minus_inverse_;
  Lanes coarse_shift_;
  Lanes coarse_reciprocal_;
};

}  // namespace

u64 weight(u64 w, u64 q) { return static_cast<u64>((u128{w} << kWordBits) % q); }

void columns(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
             u64* scratch) {
  ColumnKernel<Arithmetic>::run(out, in, job, q, scale, scratch);
}

}  // namespace cyclotome::kernels::avx512ifma
