#include "support/bindings.hpp"

void cyclotome::bindings::bind_base(py::module_& module) {
  module.def("release_free_rows", release_free_rows, WithoutGil());
  module.attr("MAX_THREADS") = kMaxThreads;
  module.def("thread_count", thread_count);
  module.def("set_thread_count", set_thread_count);
  // The tasks run in parallel wherever they release the GIL, as the engine's operations do.
  module.def("for_each_row", [](size_t count, size_t n, const py::function& task) {
    const GilRelease release;
    for_each_row(count, n, [&](size_t i) {
      const GilHold hold;
      call(task, py::int_(i));
    });
  });
}
