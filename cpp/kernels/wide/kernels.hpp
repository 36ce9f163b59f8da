// The kernels for moduli from 2^50 to 2^60, which the other vector sets do not take.
#pragma once

#include "kernels/wide/sums.hpp"
#include "kernels/wide/transforms.hpp"

namespace cyclotome::kernels::wide {

template <class Isa>
class Kernels : Lanes<Isa> {
  using Base = Lanes<Isa>;
  using Base::kLanes, Base::load, Base::splat, Base::store, Base::fold;
  using typename Base::Words;

 public:
  // The portable set does the rest.
  static Table table(const char* name) {
    Table table = kPortable;
    table.name = name;
    table.size_divisor = 128;
    table.forward = Transforms<Isa>::forward;
    table.inverse = Transforms<Isa>::inverse;
    table.add = add;
    table.subtract = subtract;
    table.add_where = add_where;
    table.weighted_sums = Sums<Isa>::weighted_sums;
    table.product_sums = Sums<Isa>::product_sums;
    return table;
  }

 private:
  // out is combine(a, b), which is in [0, 2q), reduced.
  template <class Combine>
  static void each(u64* out, const u64* a, const u64* b, size_t n, u64 q, Combine combine) {
    for (size_t i = 0; i < n; i += kLanes)
      store(out + i, fold(combine(load(a + i), load(b + i)), splat(q)));
  }

  static void add(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
    each(out, a, b, n, q, [](Words x, Words y) { return x + y; });
  }
  static void subtract(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
    each(out, a, b, n, q, [q](Words x, Words y) { return x + q - y; });
  }
  static void add_where(u64* out, const u64* a, const u64* bits, u64 w, size_t n, u64 q) {
    each(out, a, bits, n, q, [q, w](Words x, Words bit) { return fold(x, splat(q)) + (-bit & w); });
  }
};

}  // namespace cyclotome::kernels::wide
