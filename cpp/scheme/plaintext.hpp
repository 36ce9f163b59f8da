// Plaintext polynomials.
#pragma once

#include <deque>
#include <optional>

#include "base/threads.hpp"
#include "ring/lift.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {

// A polynomial modulo t. Operations need it times some scale modulo t, centred, so it remembers
// the transforms and norms of the scales last asked for. Safe to share between threads.
class Plaintext {
 public:
  // A blind one counts with the largest norm that any could have, as it does in a plan.
  Plaintext(std::shared_ptr<const Ring> ring, Row coefficients, const Modulus& t, bool blind)
      : ring_(std::move(ring)),
        coefficients_(share(std::move(coefficients))),
        t_(t),
        blind_(blind) {}

  const Ring& ring() const { return *ring_; }
  size_t n() const { return ring_->n(); }
  u64 t() const { return t_.value(); }

  // With nothing remembered, so that the transforms of one use go when it does.
  std::unique_ptr<Plaintext> copy() const;

  // Its coefficients, and the transforms that it remembers.
  size_t rows_held() const;

  Lift lift(u64 scale) const;
  Poly poly(u64 scale, const Base& base) const;
  double norm(u64 scale, const NoiseModel& model) const;

 private:
  template <class Key, class Value>
  using Memory = std::deque<std::pair<Key, Value>>;

  template <class Key, class Value>
  static std::optional<Value> recall(const Memory<Key, Value>& memory, const Key& key);
  template <class Key, class Value>
  static Value keep(Memory<Key, Value>& memory, const Key& key, Value value, size_t most);
  Row centred(u64 scale) const;

  std::shared_ptr<const Ring> ring_;
  SharedRow coefficients_;
  Modulus t_;
  bool blind_;
  mutable Memory<std::pair<u64, u64>, SharedRow> rows_;  // by scale and prime
  mutable Memory<std::pair<u64, Model>, double> norms_;
};

// The terms of a linear map of x, as the noise model takes them.
std::vector<MapWeight> map_weights(const State& x,
                                   std::span<const std::pair<u64, const Plaintext*>> terms,
                                   const NoiseModel& model, const Tick& tick = {});

}  // namespace cyclotome
