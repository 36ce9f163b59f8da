// RNS bases.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "ring/ring.hpp"

namespace cyclotome {

// A prime with its transform, whose tables are built when they are first needed.
class Prime {
 public:
  Prime(std::shared_ptr<const Ring> ring, u64 value);
  Prime(const Prime&) = delete;
  Prime& operator=(const Prime&) = delete;
  ~Prime() { delete transform_.load(); }

  u64 value() const { return modulus.value(); }
  const Transform& transform() const;

  Modulus modulus;
  mutable std::atomic<u64> transforms_run = 0;  // tests compare it with the cost model

 private:
  std::shared_ptr<const Ring> ring_;
  mutable std::atomic<const Transform*> transform_ = nullptr;
};

// An ordered set of primes of one ring. Copies and subsets share the tables.
class Base {
 public:
  Base(std::shared_ptr<const Ring> ring, std::span<const u64> primes);

  const Ring& ring() const { return *ring_; }
  size_t n() const { return ring_->n(); }
  // Other primes of the same ring.
  Base sibling(std::span<const u64> primes) const { return {ring_, primes}; }
  size_t size() const { return primes_->size(); }
  const Prime& operator[](size_t i) const { return *(*primes_)[i]; }
  std::vector<u64> values() const;
  u64 transforms_run() const;
  std::optional<size_t> find(const Prime& prime) const;
  // As find, for a prime that must be there.
  size_t index(const Prime& prime) const;

  // The primes at the positions that `keep` accepts.
  template <class Predicate>
  Base where(Predicate keep) const {
    Primes subset;
    subset.reserve(size());
    for (size_t i = 0; i < size(); ++i) {
      if (keep(i)) subset.push_back((*primes_)[i]);
    }
    return subset.size() == size() ? *this : Base(*this, std::move(subset));
  }
  Base slice(size_t first, size_t count) const;

  friend Base operator|(const Base& a, const Base& b);  // a's primes, then the rest of b's
  friend Base operator&(const Base& a, const Base& b);
  friend Base operator-(const Base& a, const Base& b);

 private:
  using Primes = std::vector<std::shared_ptr<const Prime>>;

  Base(const Base& sibling, Primes primes)
      : ring_(sibling.ring_), primes_(std::make_shared<const Primes>(std::move(primes))) {}

  std::shared_ptr<const Ring> ring_;
  std::shared_ptr<const Primes> primes_;  // shared, since an operation copies its bases many times
};

}  // namespace cyclotome
