#pragma once

#include <deque>
#include <optional>

#include "base/threads.hpp"
#include "exact/noise/level_policy.hpp"
#include "ring/lift.hpp"

namespace cyclotome::exact {

// A polynomial m modulo t. Operations use it as the centred residue [scale * m]_t, where the scale
// depends on the ciphertext's factor. So it caches the transforms and norms for the most recent
// scales. It is safe to share between threads.
class Plaintext {
 public:
  // With `worst_case_norm`, noise bounds use the largest norm of any plaintext, as a plan does.
  // They then do not depend on m.
  Plaintext(std::shared_ptr<const Ring> ring, Row coefficients, const Modulus& t,
            bool worst_case_norm)
      : ring_(std::move(ring)),
        coefficients_(share(std::move(coefficients))),
        t_(t),
        worst_case_norm_(worst_case_norm) {}

  const Ring& ring() const { return *ring_; }
  size_t n() const { return ring_->n(); }
  u64 t() const { return t_.value(); }

  // A copy with an empty cache, whose transforms are freed with it.
  std::unique_ptr<Plaintext> copy() const;

  // The rows in memory: the coefficients, and the cached transforms.
  size_t rows_held() const;

  // [scale * m]_t over the integers, modulo a base, and its Norm::of_plaintext.
  Lift lift(u64 scale) const { return {centred(scale), t()}; }
  Poly poly(u64 scale, const Base& base) const;
  double norm(u64 scale, const NoiseModel& model) const;

 private:
  // Keeps the latest Capacity values.
  template <class Key, class Value, size_t Capacity>
  struct Cache {
    std::optional<Value> find(const Key& key) const;
    Value store(const Key& key, Value value);

    std::deque<std::pair<Key, Value>> entries;
  };

  Row centred(u64 scale) const;

  std::shared_ptr<const Ring> ring_;
  SharedRow coefficients_;
  Modulus t_;
  bool worst_case_norm_;
  mutable Cache<std::pair<u64, u64>, SharedRow, 2 * kMaxPrimes> rows_;  // by scale and prime
  mutable Cache<std::pair<u64, NormKind>, double, 16> norms_;
};

// Each term of a linear map is the exponent k of an automorphism, and a plaintext multiplier.
using MapTerms = std::span<const std::pair<u64, const Plaintext*>>;

// The terms of a linear map of x, as the noise model takes them.
std::vector<MapWeight> map_weights(const State& x, MapTerms terms, const LevelPolicy& policy,
                                   const Tick& tick = {});

}  // namespace cyclotome::exact
