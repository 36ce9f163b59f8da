#pragma once

#include "base/recent_values.hpp"
#include "base/threads.hpp"
#include "exact/noise/noise_model.hpp"
#include "ring/lift.hpp"
#include "ring/row_cache.hpp"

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

  // A copy for a circuit's constants: it serves only as an operand, has the worst-case norm, and
  // holds its coefficients short. Constants that are too many do without the cache of transforms.
  std::unique_ptr<Plaintext> as_constant(bool caches) const;

  // The memory of the coefficients and the cached transforms, in rows of n words.
  size_t rows_held() const;

  // [scale * m]_t over the integers, modulo a base, and its Norm::of_plaintext. Only `lift` takes
  // constant time. A multiplier has short rows if the slots repeat (see short_row.hpp).
  Lift lift(u64 scale) const;
  Poly poly(u64 scale, const Base& base) const;
  RowAt multiplier(u64 scale, const Base& base) const;
  double norm(u64 scale, const NoiseModel& model) const;

 private:
  Row centred(const SharedRow& coefficients, u64 scale) const;

  std::shared_ptr<const Ring> ring_;
  SharedRow coefficients_;
  Modulus t_;
  bool worst_case_norm_;
  bool caches_ = true;
  mutable RowCache<u64, 2 * kMaxPrimes> rows_;
  mutable RecentValues<std::pair<u64, NormKind>, double, 16> norms_;
};

}  // namespace cyclotome::exact
