// The ring Z[X] / Phi_m. All that differs between ring families is behind this interface.
//
// Coefficients are in the powerful basis: the tensor product of the power bases of X^(m / m_i), for
// the prime powers m_i in m, with the smallest prime outermost.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "arith/modulus.hpp"
#include "base/row.hpp"
#include "kernels/table.hpp"
#include "random/stream.hpp"
#include "ring/row_sum.hpp"

namespace cyclotome {

constexpr int kMaxFastPrimeBits = 50;  // "fast" primes are those that the fastest kernels take
// A lower bound on log2 of the thousands of largest such primes, in any ring.
constexpr double kFastPrimeLog2 = kMaxFastPrimeBits - 0.01;

// What parameter choice and the noise model need to know of a ring, without its tables.
struct RingShape {
  u64 m;
  size_t n;                // phi(m)
  u64 prime_step;          // a transform needs a prime that is 1 modulo this
  double error_deviation;  // of a sampled error, at any primitive root of unity
  double largest_norm;     // the canonical norm's bound for coefficients in [-1, 1]
  // The variance of a circular Gaussian that dominates a(z), for any primitive root z and
  // independent coefficients of variance 1.
  double root_variance;
  double coefficient_ratio;  // the largest ratio of a coefficient to the canonical norm
  size_t spread;             // a coefficient of a product is a sum of at most n * spread terms
  size_t transform_cost;     // for each coefficient, in multiplications
  size_t longest_route;      // the most key switches in a rotation, under the default keys
};

// The NTT of one row, between coefficients and evaluations. Words are in [0, q). `out` may be `in`.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void forward(u64* out, const u64* in, kernels::PrefetchHint hint) const = 0;
  // The forward transform of a weighted sum, which a ring may fuse into one pass.
  virtual void forward_sum(u64* out, const RowSum& in, kernels::PrefetchHint hint) const {
    in.write(out);
    forward(out, out, hint);
  }
  // The same for a row of any size that `shorten` gives (see short_row.hpp), in place.
  virtual void forward_short(Row& row) const { forward(row.data(), row.data(), {}); }
  // Gives the coefficients times `scale`, which is below q and takes no extra pass.
  virtual void inverse(u64* out, const u64* in, u64 scale, kernels::PrefetchHint hint) const = 0;
};

// The evaluations of a(X^k) are those of a, taken at these positions.
using Permutation = std::vector<u32>;

class Ring {
 public:
  virtual ~Ring() = default;

  const RingShape& shape() const { return shape_; }
  size_t n() const { return shape_.n; }

  // Where a row of evaluations holds a(z^exponent). Each z^(m / m_i) is the smallest primitive root
  // of its order.
  u32 position(u64 exponent) const;
  Permutation automorphism(u64 k) const;

  virtual std::unique_ptr<const Transform> transform(const Modulus& prime) const = 0;
  // n small signed coefficients, spherical in the canonical embedding.
  virtual Row sample_error(Stream& stream) const = 0;
  // The largest |a(z)| over the complex primitive m-th roots z.
  virtual double canonical_norm(std::span<const i64> coefficients) const = 0;
  // Between the coefficients of 1, X, X^2 and so on and those of the ring, in constant time. Both
  // have n words in [0, q).
  virtual Row from_power_basis(Row coefficients, const Modulus& q) const = 0;
  virtual Row to_power_basis(Row coefficients, const Modulus& q) const = 0;

 protected:
  // Position i of a row of evaluations holds a(z^exponents[i]).
  Ring(const RingShape& shape, std::vector<u32> exponents);

  const std::vector<u32>& exponents() const { return exponents_; }

 private:
  RingShape shape_;
  std::vector<u32> exponents_;
  std::vector<u32> positions_;
};

constexpr size_t kMinDegree = 4;
constexpr size_t kMaxDegree = kernels::kMaxTransformSize;
constexpr u64 kMaxIndex = u64{1} << 20;  // beyond every m of such a degree

// phi(m), for m up to kMaxIndex.
size_t ring_degree(u64 m);
RingShape ring_shape(u64 m);
std::shared_ptr<const Ring> make_ring(u64 m);

}  // namespace cyclotome
