#include "kernels/checks.hpp"
#include "kernels/complex_layers.hpp"
#include "kernels/wide/kernels.hpp"

namespace cyclotome::testing {
namespace {

struct EightLanes {
  using Words [[gnu::vector_size(64)]] = u64;
  using Reals [[gnu::vector_size(64)]] = double;

  static Words multiply_halves(Words a, Words b) { return (a & 0xffffffff) * (b & 0xffffffff); }
  static Words add_products(Words a, Words b, Words c, Words d) { return (a * b) + (c * d); }
  static Words fold(Words a, Words bound) { return a < bound ? a : a - bound; }
  static DoubleWord<Reals> product(Reals a, Reals b) { return DoubleWord<Reals>::product(a, b); }
};

}  // namespace

Table wide_in_eight_lanes() {
  Table table = kernels::wide::Kernels<EightLanes>::table("eight lanes, wide");
  table.complex_layer = kernels::ComplexKernel<EightLanes>::run;
  return table;
}

}  // namespace cyclotome::testing
