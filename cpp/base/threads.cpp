#include "base/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

constexpr size_t kLeastSharedWords = 4096;
// An operation is a dozen loops in quick succession, and waking a thread takes as long as a task.
constexpr std::chrono::microseconds kPatience(200);

size_t usable_cpus() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
}

std::atomic<size_t>& wanted_threads() {
  static std::atomic<size_t> count = usable_cpus();
  return count;
}

template <class Condition>
void spin_until(Condition holds) {
  const auto end = std::chrono::steady_clock::now() + kPatience;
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
  // Never destroyed, as the workers are detached. A forked child has none of them, and may have
  // inherited a held lock, so it starts afresh.
  static Workers& instance() {
    static Workers* workers = [] {
      pthread_atfork(nullptr, nullptr, [] { workers = new Workers; });
      return new Workers;
    }();
    return *workers;
  }

  void run(Loop& loop) {
    {
      const std::scoped_lock lock(mutex_);
      loops_.push_back(&loop);
      hire();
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
  // No more than have work, as each takes address space for its stack.
  void hire() {
    size_t useful = 0;
    for (const Loop* loop : loops_) useful += loop->count() - 1;
    try {
      for (; count_ < std::min(useful, wanted_threads() - 1); ++count_) {
        std::thread([this] { serve(); }).detach();
      }
    } catch (const std::system_error&) {
      wanted_threads() = count_ + 1;  // the system has no more to give
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (count_ < wanted_threads()) {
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

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Loop*> loops_;  // outermost first, whose tasks are the longest
  std::atomic<size_t> news_ = 0;
  size_t count_ = 0;
};

}  // namespace

size_t thread_count() { return wanted_threads(); }

void set_thread_count(size_t count) {
  require(count >= 1 && count <= kMostThreads, "there are from 1 to 1024 threads");
  wanted_threads() = count;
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
  if (n >= kLeastSharedWords) {
    parallel_for(count, task);
  } else {
    for (size_t i = 0; i < count; ++i) task(i);
  }
}

void for_each_strip(size_t n, const std::function<void(size_t, size_t)>& task) {
  constexpr size_t kLeastStrip = 1024;
  const size_t threads = n >= kLeastSharedWords ? thread_count() : 1;
  const size_t size = (((n - 1) / threads / kLeastStrip) + 1) * kLeastStrip;
  parallel_for((n + size - 1) / size,
               [&](size_t i) { task(i * size, std::min(size, n - (i * size))); });
}

}  // namespace cyclotome
