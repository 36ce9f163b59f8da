// Releasing and taking the GIL, safely across a fork and while the interpreter exits.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include "base/fork_safe_lock.hpp"
#include "support/thread_storage.hpp"

namespace cyclotome::bindings {

// Python before 3.14 ends a thread that asks for the GIL during its exit, by unwinding the stack,
// and C++ frames turn that into an abort. So a thread that is unwound from `call` sleeps instead,
// until the process ends. `call` throws nothing itself.
template <class Call>
[[gnu::noinline]] void sleep_if_ended(Call call) {
  struct Sleeper {
    bool ended = true;
    ~Sleeper() {
      while (ended) pause();
    }
  } sleeper;
  call();
  sleeper.ended = false;
}

class GilRelease {
 public:
  GilRelease() {
    allocate_thread_storage();
    state_ = PyEval_SaveThread();
  }
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    sleep_if_ended([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = nullptr;
};

template <class Work>
auto without_gil(const Work& work) {
  const GilRelease release;
  return work();
}

// For a thread that has released the GIL, or for one of the engine's workers.
class GilHold {
 public:
  GilHold() {
    sleep_if_ended([state = thread_state()] { PyEval_RestoreThread(state); });
    try {
      allocate_thread_storage();
    } catch (...) {
      PyEval_SaveThread();
      throw;
    }
  }
  GilHold(const GilHold&) = delete;
  GilHold& operator=(const GilHold&) = delete;
  ~GilHold() { PyEval_SaveThread(); }

 private:
  // A worker keeps its thread state. Making one takes a Python lock, which a fork must not inherit.
  static PyThreadState* thread_state() {
    if (PyThreadState* state = PyGILState_GetThisThreadState()) return state;
    while (Py_IsInitialized() == 0) pause();
    require_room(sizeof(PyThreadState));  // some versions of Python use a null state themselves
    const ForkSafeLock<PyThreadState> lock;
    PyThreadState* state = PyThreadState_New(PyInterpreterState_Main());
    if (state == nullptr) throw std::bad_alloc();
    return state;
  }
};

// function(argument), under the GIL.
inline pybind11::object call(pybind11::handle function, const pybind11::object& argument) {
  PyObject* result = nullptr;
  sleep_if_ended([&] { result = PyObject_CallOneArg(function.ptr(), argument.ptr()); });
  if (result == nullptr) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

}  // namespace cyclotome::bindings
