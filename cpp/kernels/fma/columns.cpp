// Short transforms in doubles.
#include "kernels/columns.hpp"

#include "kernels/fma/kernels.hpp"
#include "kernels/fma/passes.hpp"

namespace cyclotome::kernels::fma {
namespace {

// What does not depend on the size of the prime.
class Arithmetic {
 public:
  using Vector = Reals;
  using Twiddle = Factor;
  static constexpr size_t kLanes = fma::kLanes;

  explicit Arithmetic(u64 q) : field_(q) {}

  CYCLOTOME_INLINE static Reals read(const u64* from) { return raise(load(from)) - kUnit; }
  CYCLOTOME_INLINE Reals residue(Reals a) const { return Reals(field_.residue(a)); }
  CYCLOTOME_INLINE static void store(u64* to, Reals a) { fma::store(to, a); }

  template <size_t Gap = 1>
  CYCLOTOME_INLINE static void transpose(Reals (&square)[kLanes]) {
    CYCLOTOME_UNROLL for (size_t i = 0; i + Gap < kLanes; ++i) {
      if ((i & Gap) == 0) exchange<Gap>(square[i], square[i + Gap]);
    }
    if constexpr (2 * Gap < kLanes) transpose<2 * Gap>(square);
  }

  CYCLOTOME_INLINE static Factor twiddle(Multiplier w) { return splat(w); }
  CYCLOTOME_INLINE Reals product(Reals a, Factor w) const { return multiply(field_, a, w); }
  CYCLOTOME_INLINE Reals narrow(Reals a) const { return field_.reduce(a); }
  CYCLOTOME_INLINE void merge(Reals& x, Reals& y) const {
    const Reals sum = x + y;
    y = x - y;
    x = narrow(sum);
  }

 protected:
  Field field_;
};

// For any prime. Values are within +-2q, or +-4q within a merge.
class TightArithmetic : public Arithmetic {
 public:
  using Arithmetic::Arithmetic;
  using Sum = Reals;
  static constexpr size_t kRun = 8;  // products within +-3q/4, which with the carry stay below 2^53

  CYCLOTOME_INLINE Reals difference(Reals a, Reals b) const { return narrow(a - b); }
  CYCLOTOME_INLINE void split(Reals& x, Reals& y, Reals turned) const {
    const Reals a = narrow(x);
    x = a + turned;
    y = a - turned;
  }

  CYCLOTOME_INLINE static Reals empty_sum() { return Reals{}; }
  CYCLOTOME_INLINE void add(Reals& sum, Reals a, u64 w) const {
    sum += multiply(field_, a, splat(__builtin_bit_cast(double, w)));
  }
  CYCLOTOME_INLINE void carry(Reals& sum) const { sum = narrow(sum); }
  CYCLOTOME_INLINE Reals total(Reals sum) const { return narrow(sum); }
};

// For a prime below 2^47, which leaves room to reduce less. A difference is within +-4q/3, and
// each of at most ten layers of splits adds under 2q/3. So a matrix gets values within +-8q.
//
// Its sums are kept exactly as high + low, as in sums.cpp: four operations a term, and not seven.
class RoomyArithmetic : public Arithmetic {
 public:
  using Arithmetic::Arithmetic;
  struct Sum {
    Reals high;
    Reals low;
  };
  static constexpr u64 kLimit = u64{1} << 47;
  static constexpr size_t kRun = 16;  // products within +-4q^2, whose sum is within +-2^100

  CYCLOTOME_INLINE static Reals difference(Reals a, Reals b) { return a - b; }
  CYCLOTOME_INLINE static void split(Reals& x, Reals& y, Reals turned) {
    y = x - turned;
    x += turned;
  }

  CYCLOTOME_INLINE static Sum empty_sum() { return {splat(kOffset), Reals{}}; }
  CYCLOTOME_INLINE static void add(Sum& sum, Reals a, u64 w) {
    const Reals weight = splat(__builtin_bit_cast(double, w));
    const Reals high = fused_add(a, weight, sum.high);
    sum = {high, sum.low - fused_deduct(a, weight, high - sum.high)};
  }
  CYCLOTOME_INLINE void carry(Sum& sum) const { sum = {splat(kOffset), total(sum)}; }
  // The quotient may reach 2^53, so it is rounded to a multiple of 8.
  CYCLOTOME_INLINE Reals total(const Sum& sum) const {
    const Reals high = sum.high - kOffset;
    return narrow(sum.low + field_.deduct(high, field_.quotient(high, splat(8 * kRounder))));
  }

 private:
  // The doubles around it are 2^49 apart, so a run moves `low` by at most 2^52.
  static constexpr double kOffset = kRounder * 0x1p49;
};

}  // namespace

u64 weight(u64 w, u64 q) { return __builtin_bit_cast(u64, centred(w, q)); }

void columns(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
             u64* scratch) {
  if (q < RoomyArithmetic::kLimit) {
    ColumnKernel<RoomyArithmetic>::run(out, in, job, q, scale, scratch);
  } else {
    ColumnKernel<TightArithmetic>::run(out, in, job, q, scale, scratch);
  }
}

}  // namespace cyclotome::kernels::fma
