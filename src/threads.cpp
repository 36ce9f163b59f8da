// The thread pool.
#include "base/threads.hpp"

#include "base/fork_safe_lock.hpp"
#include "bindings.hpp"

namespace cyclotome::bindings {
namespace {

// A worker keeps its state. Making one takes a lock of Python's, which a fork must not inherit.
PyThreadState* thread_state(PyInterpreterState* interpreter) {
  while (Py_IsInitialized() == 0) pause();
  if (PyThreadState* state = PyGILState_GetThisThreadState()) return state;
  const ForkSafeLock<PyThreadState> lock;
  return PyThreadState_New(interpreter);
}

// The tasks run at once wherever they release the GIL, as the engine's operations do.
void run_tasks(size_t count, size_t n, const py::function& task) {
  PyInterpreterState* const interpreter = PyInterpreterState_Get();
  std::optional<py::error_already_set> error;  // of the first task that failed, under the GIL
  size_t failed_at = count;
  {
    const GilRelease release;
    for_each_row(count, n, [&](size_t i) {
      sleep_if_ended([&] {
        PyEval_RestoreThread(thread_state(interpreter));
        if (i < failed_at) {
          Py_XDECREF(PyObject_CallFunction(task.ptr(), "n", static_cast<Py_ssize_t>(i)));
        }
        if (PyErr_Occurred() != nullptr && i < failed_at) {
          error.emplace();
          failed_at = i;
        }
        PyErr_Clear();
        PyEval_SaveThread();
      });
    });
  }
  if (error) throw *std::move(error);
}

}  // namespace

void bind_threads(py::module_& module) {
  module.attr("MOST_THREADS") = kMostThreads;
  module.def("thread_count", thread_count);
  module.def("set_thread_count", set_thread_count);
  module.def("for_each_row", run_tasks);
}

}  // namespace cyclotome::bindings
