#include "kernels/complex_layers.hpp"

#include "kernels/fma/kernels.hpp"
#include "kernels/fma/lanes.hpp"

namespace cyclotome::kernels::fma {

void complex_layer(const ComplexLayer& layer) { ComplexKernel<Reals>::run(layer); }

}  // namespace cyclotome::kernels::fma
