// cyclotome._core: what the package needs of the engine.
#include "support/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace cyclotome::bindings;
  translate_errors();
  bind_base(module);
  bind_arith(module);
  bind_kernels(module);
  bind_random(module);
  bind_ring(module);
  bind_model(module);
  bind_exact(module);
  bind_ckks(module);
  bind_ckks_codec(module);
  bind_ckks_bootstrap(module);
  bind_io(module);
  bind_multiparty(module);
  prepare_for_lack_of_memory();
}
