// Plaintext polynomials.
#pragma once

#include <deque>

#include "ring/lift.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {

// A polynomial modulo t. Operations need it times some scale modulo t, centred, so it remembers
// the transforms and norms of the scales last asked for. Safe to share between threads.
class Plaintext {
 public:
  // A blind one counts with the largest norm that any could have, as it does in a plan.
  Plaintext(Row coefficients, const Modulus& t, bool blind)
      : coefficients_(share(std::move(coefficients))), t_(t), blind_(blind) {}

  size_t n() const { return coefficients_->size(); }
  u64 t() const { return t_.value(); }

  Lift lift(u64 scale) const;
  Poly poly(u64 scale, const Base& base) const;
  double norm(u64 scale, const Ring& ring, const NoiseModel& model) const;

 private:
  template <class Key, class Value>
  using Memory = std::deque<std::pair<Key, Value>>;

  template <class Key, class Value, class Compute>
  Value recall(Memory<Key, Value>& memory, const Key& key, Compute compute) const;
  Row centred(u64 scale) const;

  SharedRow coefficients_;
  Modulus t_;
  bool blind_;
  mutable Memory<std::pair<u64, std::vector<u64>>, Poly> polys_;
  mutable Memory<std::pair<u64, Model>, double> norms_;
};

}  // namespace cyclotome
