#include "kernels/dispatch.hpp"
#include "support/bindings.hpp"

void cyclotome::bindings::bind_kernels(py::module_& module) {
  // The import calls this, so no table is made later under a lock that a fork could inherit.
  module.def("isa", [] {
    kernels::ragged();
    return kernels::active().name;
  });
}
