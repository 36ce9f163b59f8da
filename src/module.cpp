// cyclotome._core. The package uses the scheme layer; the layers below are bound for their tests.
#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace cyclotome::bindings;
  bind_errors(module);
  bind_threads(module);
  bind_kernels(module);
  bind_random(module);
  bind_ring(module);
  bind_rlwe(module);
  bind_parameters(module);
  bind_scheme(module);
  bind_planning(module);
  bind_storage(module);
  bind_memory(module);
  prepare_for_lack_of_memory();
}
