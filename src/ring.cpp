#include "ring/factors.hpp"
#include "support/bindings.hpp"

void cyclotome::bindings::bind_ring(py::module_& module) {
  engine_class<RingShape>(module, "RingShape")
      .def_readonly("n", &RingShape::n)
      .def_readonly("prime_step", &RingShape::prime_step)
      .def_readonly("transform_cost", &RingShape::transform_cost);
  module.def("ring_shape", ring_shape);
  module.def("factorize", [](u64 m) {
    std::vector<std::pair<u64, u64>> factors;
    for (const Factor& factor : factorize(m)) factors.emplace_back(factor.prime, factor.power);
    return factors;
  });
}
