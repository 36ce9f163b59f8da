// Short transforms in doubles. Values are within +-2q, or +-4q within a merge.
#include "kernels/columns.hpp"

#include "kernels/fma/kernels.hpp"
#include "kernels/fma/passes.hpp"

namespace cyclotome::kernels::fma {
namespace {

class Arithmetic {
 public:
  using Vector = Reals;
  using Twiddle = Factor;
  using Sum = Reals;
  static constexpr size_t kLanes = fma::kLanes;
  static constexpr size_t kRun = 8;  // products within +-3q/4, which with the carry stay below 2^53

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
  CYCLOTOME_INLINE Reals difference(Reals a, Reals b) const { return narrow(a - b); }
  CYCLOTOME_INLINE void split(Reals& x, Reals& y, Reals turned) const {
    const Reals a = narrow(x);
    x = a + turned;
    y = a - turned;
  }
  CYCLOTOME_INLINE void merge(Reals& x, Reals& y) const {
    const Reals sum = x + y;
    y = x - y;
    x = narrow(sum);
  }

  CYCLOTOME_INLINE static Reals empty_sum() { return Reals{}; }
  CYCLOTOME_INLINE void add(Reals& sum, Reals a, u64 w) const {
    sum += multiply(field_, a, splat(__builtin_bit_cast(double, w)));
  }
  CYCLOTOME_INLINE void carry(Reals& sum) const { sum = narrow(sum); }
  CYCLOTOME_INLINE Reals total(Reals sum) const { return narrow(sum); }

 private:
  Field field_;
};

}  // namespace

u64 weight(u64 w, u64 q) { return __builtin_bit_cast(u64, centred(w, q)); }

void columns(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
             u64* scratch) {
  ColumnKernel<Arithmetic>::run(out, in, job, q, scale, scratch);
}

}  // namespace cyclotome::kernels::fma
