// Locks that are never left locked in a forked child.
#pragma once

#include <pthread.h>

#include <mutex>

namespace cyclotome {

// Locks the one mutex of the type Tag. A fork waits for it, so hold it briefly, and take no other
// lock meanwhile.
template <class Tag>
class ForkSafeLock {
 public:
  ForkSafeLock() : held_(mutex) { static_cast<void>(kRegistered); }

 private:
  static void lock() { mutex.lock(); }
  static void unlock() { mutex.unlock(); }

  static inline std::mutex mutex;
  static inline const int kRegistered = pthread_atfork(lock, unlock, unlock);

  std::scoped_lock<std::mutex> held_;
};

}  // namespace cyclotome
