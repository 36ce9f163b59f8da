// Most systems build NTL without exceptions. It then reports an error to a callback, and aborts if
// that returns. Its code is the same either way, and safe to unwind, so the callback throws.
//
// The one difference is in the few loops that construct a vector's items. Their clean-up is
// replaced by a destructor that reports a second error, from which nothing can be thrown. The
// callback then jumps out of the call, whose temporaries are lost. None of those loops runs under a
// shared lock.
#include "ntl/safe_call.hpp"

#include <NTL/tools.h>
#include <gmp.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csetjmp>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

namespace cyclotome::ntl {
namespace {

std::mutex call_gate;  // which a fork holds
std::atomic<int> calls_running = 0;

void hold_calls() {
  call_gate.lock();
  while (calls_running > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void admit_calls() { call_gate.unlock(); }

// A call in progress on this thread.
class Call {
 public:
  Call() : callback_before_(std::exchange(NTL::ErrorMsgCallback, report)) {
    current = this;
    const std::scoped_lock lock(call_gate);
    ++calls_running;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    --calls_running;
    current = nullptr;
    NTL::ErrorMsgCallback = callback_before_;
  }

  static bool is_running() { return current != nullptr; }

  // NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
  void run(const std::function<void()>& work) {
    if (setjmp(jump_target_) != 0) throw std::bad_alloc();
    work();
  }

 private:
  static void report(const char* message) {
    const std::string_view error = message;
    if (error == "unexpected exception") std::longjmp(current->jump_target_, 1);
    if (error == "out of memory") throw std::bad_alloc();
    throw std::runtime_error(message);
  }
  // NOLINTEND(modernize-avoid-setjmp-longjmp)

  static inline thread_local Call* current = nullptr;

  void (*callback_before_)(const char*);
  std::jmp_buf jump_target_{};
};

// NTL holds its own limbs, so within a call GMP only takes scratch space, and frees it again. Other
// users of GMP in the process keep the functions that they had.
void* (*allocate_before)(size_t) = nullptr;
void (*free_before)(void*, size_t) = nullptr;

void* allocate_for_gmp(size_t bytes) {
  return Call::is_running() ? ::operator new(bytes) : allocate_before(bytes);
}

void free_for_gmp(void* block, size_t bytes) {
  Call::is_running() ? ::operator delete(block) : free_before(block, bytes);
}

}  // namespace

void install_handlers() {
  if (allocate_before != nullptr) return;  // an import that failed is being tried again
  if (pthread_atfork(hold_calls, admit_calls, admit_calls) != 0) throw std::bad_alloc();
  void* (*reallocate)(void*, size_t, size_t) = nullptr;
  mp_get_memory_functions(&allocate_before, &reallocate, &free_before);
  mp_set_memory_functions(allocate_for_gmp, reallocate, free_for_gmp);
}

void call_safely(const std::function<void()>& work) { Call().run(work); }

}  // namespace cyclotome::ntl
