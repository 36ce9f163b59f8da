#include "kernels/complex_layers.hpp"

#include "kernels/fma/kernels.hpp"
#include "kernels/fma/lanes.hpp"

namespace cyclotome::kernels::fma {
namespace {

struct ComplexLanes {
  using Reals = fma::Reals;

  static DoubleWord<Reals> product(Reals a, Reals b) { return {a * b, fused_add(a, b, -(a * b))}; }
};

}  // namespace

void complex_layer(const ComplexLayer& layer) { ComplexKernel<ComplexLanes>::run(layer); }

}  // namespace cyclotome::kernels::fma
