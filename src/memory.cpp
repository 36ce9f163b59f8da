// What the package's caches need of the engine.
#include "base/row.hpp"
#include "bindings.hpp"
#include "scheme/plaintext.hpp"

namespace cyclotome::bindings {

void bind_memory(py::module_& module) {
  module.def("release_free_rows", release_free_rows, WithoutGil());
  module.def("rows_held", &Plaintext::rows_held);
}

}  // namespace cyclotome::bindings
