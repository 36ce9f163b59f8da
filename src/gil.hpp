// Giving up the GIL, in a way that is safe while the interpreter exits.
#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

namespace cyclotome::bindings {

// Python before 3.14 ends a thread that asks for the GIL during its exit, by unwinding the stack,
// and C++ frames turn that into an abort. So a thread that is unwound from `call` sleeps instead,
// until the process ends. `call` throws nothing itself.
template <class Call>
[[gnu::noinline]] void sleep_if_ended(Call call) {
  struct Sleeper {  // NOLINT(cppcoreguidelines-special-member-functions): never copied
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
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    sleep_if_ended([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

}  // namespace cyclotome::bindings
