#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "base/fork_safe_lock.hpp"
#include "base/types.hpp"

namespace cyclotome {

// A small cache that keeps the latest Capacity values. It is safe to share between threads.
template <class Key, class Value, size_t Capacity>
class RecentValues {
 public:
  std::optional<Value> find(const Key& key) const {
    const Lock lock;
    for (const auto& [known, value] : entries_) {
      if (known == key) return value;
    }
    return std::nullopt;
  }

  // Returns the value that the key has now: an earlier one, if another thread was first.
  Value store(const Key& key, const Value& value) {
    std::optional<Value> oldest;  // freed after unlocking: that may take the row pool's lock
    const Lock lock;
    for (const auto& [known, earlier] : entries_) {
      if (known == key) return earlier;
    }
    if (entries_.size() == Capacity) {
      oldest = std::move(entries_.front().second);
      entries_.erase(entries_.begin());
    }
    entries_.emplace_back(key, value);
    return value;
  }

  // The sum of size(value) over the values.
  template <class Size>
  size_t total(Size size) const {
    const Lock lock;
    size_t sum = 0;
    for (const auto& [_, value] : entries_) sum += size(value);
    return sum;
  }

 private:
  using Lock = ForkSafeLock<RecentValues>;

  std::vector<std::pair<Key, Value>> entries_;
};

}  // namespace cyclotome
