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

constexpr int kMostFastPrimeBits = 50;  // what the vector kernels take
// Thousands of the largest fast primes have this many bits, in any ring.
constexpr double kSureFastBits = kMostFastPrimeBits - 0.01;

// What parameter choice and the noise model need to know of a ring, without its tables.
struct RingShape {
  u64 m;
  size_t n;                // phi(m)
  u64 prime_step;          // a transform needs a prime that is 1 modulo this
  double error_deviation;  // of a sampled error, at any primitive root of unity
  double largest_norm;     // canonical, of a polynomial with coefficients in [-1, 1]
  // At any root, independent coefficients of variance 1 vary no more in any direction than a
  // circular Gaussian of this variance does.
  double root_variance;
  double coefficient_ratio;  // the most by which a coefficient exceeds the canonical norm
  size_t spread;             // a coefficient of a product is a sum of at most n * spread terms
  size_t transform_cost;     // for each coefficient, in multiplications
  size_t longest_route;      // the most key switches in a rotation, under the default keys
};

// Moves one row between coefficients and evaluations. Rows are in [0, q), and may be the same.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void forward(u64* out, const u64* in, kernels::Sequel sequel) const = 0;
  // The same of a sum, which a ring may do in one step.
  virtual void forward_sum(u64* out, const RowSum& in, kernels::Sequel sequel) const {
    in.write(out);
    forward(out, out, sequel);
  }
  // The coefficients times a scale below q, which costs nothing.
  virtual void inverse(u64* out, const u64* in, u64 scale, kernels::Sequel sequel) const = 0;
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

}  // namespace cyclotome
