#include "base/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

#include "base/errors.hpp"
#include "base/room.hpp"

namespace cyclotome {
namespace {

constexpr size_t kMinSharedWords = 4096;
// How long an idle worker spins. An operation runs many short loops in a row, and waking a sleeping
// thread takes as long as a task.
constexpr std::chrono::microseconds kSpinTime(200);
// About the address space that a thread takes, for its stack and its arena in malloc.
constexpr size_t kWorkerBytes = size_t{72} << 20;

size_t usable_cpus() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxThreads);
}

// 0 until first needed. A local static has a guard, which a forked child could inherit locked.
std::atomic<size_t> wanted_threads = 0;

template <class Condition>
void spin_until(Condition holds) {
  const auto end = std::chrono::steady_clock::now() + kSpinTime;
  while (!holds() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

// One call of parallel_for. Each thread takes the next task until none is left.
class Loop {
 public:
  Loop(size_t count, const std::function<void(size_t)>& task)
      : count_(count), task_(task), failed_at_(count) {}

  size_t count() const { return count_; }
  bool has_tasks() const { return next_ < count_; }

  void work() {
    for (size_t i = next_++; i < count_; i = next_++) {
      try {
        task_(i);
      } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(mutex_);
        if (i < failed_at_) std::tie(failed_at_, failure_) = std::pair(i, std::current_exception());
      }
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::atomic<size_t> helpers = 0;  // the workers within `work`

 private:
  size_t count_;
  const std::function<void(size_t)>& task_;
  std::atomic<size_t> next_ = 0;
  std::mutex mutex_;
  size_t failed_at_;
  std::exception_ptr failure_;
};

// The caller works on its own loop, so no loop waits for a worker to come free.
class Workers {
 public:
  // Never destroyed, as the workers are detached.
  static Workers& instance() {
    Workers* known = current;
    if (known != nullptr) return *known;
    auto made = std::make_unique<Workers>();
    return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  void run(Loop& loop) {
    {
      std::unique_lock lock(mutex_);
      loops_.push_back(&loop);
      hire(lock);
      ++news_;
    }
    posted_.notify_all();
    loop.work();

    const auto alone = [&] { return loop.helpers == 0; };
    spin_until(alone);
    std::unique_lock lock(mutex_);
    std::erase(loops_, &loop);
    left_.wait(lock, alone);
  }

  void dismiss_surplus() {
    const std::scoped_lock lock(mutex_);
    ++news_;
    posted_.notify_all();
  }

 private:
  // Starts no more workers than there are tasks. Under a memory limit they use at most about half
  // of the free space, and start one at a time, so that each check sees the last one's usage.
  void hire(std::unique_lock<std::mutex>& lock) {
    size_t useful = 0;
    for (const Loop* loop : loops_) useful += loop->count() - 1;
    while (!starting_ && count_ < std::min(useful, thread_count() - 1) &&
           has_room((count_ + 3) * kWorkerBytes)) {
      try {
        std::thread([this] { serve(); }).detach();
      } catch (const std::system_error&) {
        wanted_threads = count_ + 1;  // the system has no more to give
        return;
      } catch (const std::bad_alloc&) {
        return;
      }
      ++count_;
      starting_ = true;
      started_.wait(lock, [this] { return !starting_; });
    }
  }

  void serve() {
    // glibc allocates a thread's record of exceptions at its first use, and ends the process if it
    // cannot. So that use must not be the throw of a bad_alloc.
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
    std::unique_lock lock(mutex_);
    starting_ = false;
    started_.notify_all();
    while (count_ < thread_count()) {
      if (const auto open = std::ranges::find_if(loops_, &Loop::has_tasks); open != loops_.end()) {
        Loop& loop = **open;
        ++loop.helpers;
        lock.unlock();
        loop.work();
        lock.lock();
        --loop.helpers;
        left_.notify_all();
      } else {
        const auto has_news = [this, seen = news_.load()] { return news_ != seen; };
        lock.unlock();
        spin_until(has_news);
        lock.lock();
        posted_.wait(lock, has_news);
      }
    }
    --count_;
  }

  // A forked child has none of the workers, and may have inherited a held lock, so it starts
  // afresh.
  static inline std::atomic<Workers*> current = nullptr;
  static inline const int kRegistered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Loop*> loops_;  // outermost first, whose tasks are the longest
  std::atomic<size_t> news_ = 0;
  size_t count_ = 0;
  bool starting_ = false;
};

}  // namespace

size_t thread_count() {
  if (size_t unset = 0; wanted_threads == unset) {
    wanted_threads.compare_exchange_strong(unset, usable_cpus());
  }
  return wanted_threads;
}

void set_thread_count(size_t count) {
  require(count >= 1 && count <= kMaxThreads, "there are from 1 to 1024 threads");
  wanted_threads = count;
  Workers::instance().dismiss_surplus();
}

void parallel_for(size_t count, const std::function<void(size_t)>& task) {
  Loop loop(count, task);
  if (count > 1 && thread_count() > 1) {
    Workers::instance().run(loop);
  } else {
    loop.work();
  }
  loop.rethrow();
}

void for_each_row(size_t count, size_t n, const std::function<void(size_t)>& task) {
  if (n >= kMinSharedWords) {
    parallel_for(count, task);
  } else {
    for (size_t i = 0; i < count; ++i) task(i);
  }
}

void for_each_strip(size_t n, const std::function<void(size_t, size_t)>& task) {
  constexpr size_t kMinStrip = 1024;
  const size_t threads = n >= kMinSharedWords ? thread_count() : 1;
  const size_t size = (((n - 1) / threads / kMinStrip) + 1) * kMinStrip;
  parallel_for((n + size - 1) / size,
               [&](size_t i) { task(i * size, std::min(size, n - (i * size))); });
}

}  // namespace cyclotome
