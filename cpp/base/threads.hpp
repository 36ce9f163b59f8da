// The thread pool.
#pragma once

#include <functional>

#include "base/types.hpp"

namespace cyclotome {

constexpr size_t kMaxThreads = 1024;

// A progress callback. It is called once for each step of long work, on any thread, and may throw
// to cancel the work.
using Tick = std::function<void()>;

// The threads that one loop may use, the caller's included. At first, the CPUs of this process.
size_t thread_count();
void set_thread_count(size_t count);

// Calls task(i) for each i below count, in any order and on any threads, and returns when all have.
// Loops may nest, and any number of threads may start them. If tasks throw, those not yet begun are
// left out, and the exception of the lowest i comes back.
void parallel_for(size_t count, const std::function<void(size_t)>& task);

// The same, for tasks that work on rows of n words. Short rows are not worth another thread.
void for_each_row(size_t count, size_t n, const std::function<void(size_t)>& task);

// Cuts rows of n words into a strip for each thread, and calls task(first, size) on each. Strips
// are multiples of 128 words if n is.
void for_each_strip(size_t n, const std::function<void(size_t, size_t)>& task);

}  // namespace cyclotome
