#include "ring/ring.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "random/samplers.hpp"
#include "ring/factors.hpp"
#include "ring/power_of_two.hpp"
#include "ring/tensor_ring.hpp"

namespace cyclotome {

size_t ring_degree(u64 m) {
  require(m >= 1 && m <= kMaxIndex, "m is from 1 to 2^20");
  for (const u64 prime : prime_factors(m)) m -= m / prime;
  return m;
}

// docs/internals/noise.md derives these.
RingShape ring_shape(u64 m) {
  using std::numbers::pi;
  const size_t n = ring_degree(m);
  require(n >= kMinDegree && n <= kMaxDegree, "the degree is from 4 to 2^17");
  // The number of m-th roots of unity, up to sign.
  const auto directions = static_cast<double>(m % 2 == 0 ? m / 2 : m);
  RingShape shape{.m = m,
                  .n = n,
                  .prime_step = std::lcm(m, 4),
                  .error_deviation = kErrorDeviation * std::sqrt(directions),
                  .largest_norm = std::min(static_cast<double>(n), (2 * directions / pi) + 1),
                  .root_variance = static_cast<double>(n),
                  .coefficient_ratio = 1,
                  .spread = 1,
                  .transform_cost = 0,
                  .longest_route = 0};
  double anisotropy = m % 4 == 0 ? 0 : 1;  // the largest |sum of z^2j| over the basis
  for (const Factor& factor : factorize(m)) {
    shape.prime_step = std::lcm(shape.prime_step, factor.root_order);
    shape.transform_cost += factor.cost;
    // The most nonzero digits of a rotation step in non-adjacent form.
    const size_t digits = (std::bit_width(factor.degree - 1) / 2) + 1;
    shape.longest_route = std::max(shape.longest_route, digits);
    if (factor.prime == 2) continue;
    const auto p = static_cast<double>(factor.prime);
    anisotropy *= std::sin(pi / p) / std::sin(pi / static_cast<double>(factor.power));
    shape.coefficient_ratio *= 2 / (p * std::tan(pi / (2 * p)));
    shape.spread *= 2;
  }
  shape.root_variance += anisotropy;
  return shape;
}

std::shared_ptr<const Ring> make_ring(u64 m) {
  return std::has_single_bit(m) ? power_of_two_ring(ring_shape(m)) : tensor_ring(ring_shape(m));
}

Ring::Ring(const RingShape& shape, std::vector<u32> exponents)
    : shape_(shape), exponents_(std::move(exponents)), positions_(shape.m) {
  for (u32 i = 0; i < exponents_.size(); ++i) positions_[exponents_[i]] = i;
}

u32 Ring::position(u64 exponent) const { return positions_[exponent % shape_.m]; }

Permutation Ring::automorphism(u64 k) const {
  require(std::gcd(k, shape_.m) == 1, "an automorphism's exponent is coprime to m");
  Permutation sources(n());
  for (size_t i = 0; i < n(); ++i) sources[i] = position(exponents_[i] * (k % shape_.m));
  return sources;
}

}  // namespace cyclotome
