#include "ring/tensor_ring.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "random/samplers.hpp"
#include "ring/reals/complex_dft.hpp"

namespace cyclotome {
namespace {

// The sums modulo m of one term for each factor, in C order.
template <class Terms>
std::vector<u32> tensor_sums(std::span<const Factor> factors, u64 m, Terms terms) {
  std::vector<u32> sums = {0};
  for (const Factor& factor : factors) {
    const std::vector<u32> along = terms(factor);
    std::vector<u32> longer;
    longer.reserve(sums.size() * along.size());
    for (const u32 sum : sums) {
      for (const u32 term : along) longer.push_back((sum + term) % m);
    }
    sums = std::move(longer);
  }
  return sums;
}

// The first `count` powers of X^(m / m_i), as degrees.
std::vector<u32> degrees_along(const Factor& factor, u64 m, size_t count) {
  std::vector<u32> degrees(count);
  for (size_t j = 0; j < count; ++j) degrees[j] = j * (m / factor.power);
  return degrees;
}

// The exponent of z at each position: the CRT combination of one exponent for each factor.
std::vector<u32> evaluation_order(std::span<const Factor> factors, u64 m) {
  return tensor_sums(factors, m, [m](const Factor& factor) {
    const u64 rest = m / factor.power;
    const u64 unit = rest * Modulus(factor.power).inverse(rest);
    std::vector<u32> exponents = factor.exponents();
    for (u32& k : exponents) k = k * unit % m;
    return exponents;
  });
}

class TensorRing final : public Ring {
 public:
  TensorRing(const RingShape& shape, const std::vector<Factor>& factors)
      : Ring(shape, evaluation_order(factors, shape.m)),
        factors_(factors),
        basis_(tensor_sums(factors, shape.m,
                           [&](const Factor& x) { return degrees_along(x, shape.m, x.degree); })),
        monomials_(tensor_sums(
            factors, shape.m, [&](const Factor& x) { return degrees_along(x, shape.m, x.power); })),
        complex_(shape.m) {
    // Phi_m is the product of (1 - X^d)^mu(m / d) over the divisors d.
    above_ = {shape.m};
    for (const Factor& factor : factors) {
      const std::vector<u64> below = below_;
      for (const u64 d : above_) below_.push_back(d / factor.prime);
      for (const u64 d : below) above_.push_back(d / factor.prime);
    }
  }

  std::unique_ptr<const Transform> transform(const Modulus& prime) const override {
    return tensor_transform(prime, factors_, n());
  }

  // One Gaussian for each root of unity. For an even m, those of opposite signs share one.
  Row sample_error(Stream& stream) const override {
    const bool even = shape().m % 2 == 0;
    Row drawn = sample_gaussian(stream, even ? shape().m / 2 : shape().m);
    return reduce(std::move(drawn), even ? 1 : 0, [](u64 a, u64 b) { return a - b; });
  }

  double canonical_norm(std::span<const i64> coefficients) const override {
    require(coefficients.size() == n(), "a polynomial has n coefficients");
    return complex_.largest(coefficients, basis_, exponents());
  }

  Row from_power_basis(Row coefficients, const Modulus& q) const override {
    Row all(shape().m, coefficients.secrecy());
    for (size_t i = 0; i < all.size(); ++i) {
      all[i] = monomials_[i] < n() ? coefficients[monomials_[i]] : 0;
    }
    return reduce(std::move(all), 0, [q](u64 a, u64 b) { return q.add(a, q.negate(b)); });
  }

  // The remainder modulo Phi_m. Phi_m is palindromic, so the reversed quotient is the first m - n
  // terms of the power series reverse(a) / Phi_m.
  Row to_power_basis(Row coefficients, const Modulus& q) const override {
    const size_t m = shape().m;
    Row all(m, coefficients.secrecy());
    std::ranges::fill(all.words(), 0);
    for (size_t i = 0; i < n(); ++i) all[basis_[i]] = coefficients[i];
    const std::span quotient = all.words().subspan(n());
    std::ranges::reverse(quotient);
    scale_series(quotient, below_, above_, q);
    for (size_t i = 0; i < n(); ++i) coefficients[i] = i < m - n() ? all[m - 1 - i] : 0;
    scale_series(coefficients.words(), above_, below_, q);
    for (size_t i = 0; i < n(); ++i) coefficients[i] = q.add(all[i], q.negate(coefficients[i]));
    return coefficients;
  }

 private:
  // Multiplies a power series by 1 - X^d for each d in `above`, and divides it for `below`.
  static void scale_series(std::span<u64> series, std::span<const u64> above,
                           std::span<const u64> below, const Modulus q) {
    for (const u64 d : above) {
      for (size_t i = series.size(); i-- > d;)
        series[i] = q.add(series[i], q.negate(series[i - d]));
    }
    for (const u64 d : below) {
      for (size_t i = d; i < series.size(); ++i) series[i] = q.add(series[i], series[i - d]);
    }
  }

  // Reduces each axis modulo Phi_(m_i), from m_i entries to phi(m_i), by subtracting its last m_i /
  // p entries from the others. The first `skipped` axes are reduced already.
  template <class Subtract>
  Row reduce(Row all, size_t skipped, Subtract subtract) const {
    size_t outer = skipped == 0 ? 1 : factors_[0].degree;
    for (const Factor& factor : std::span(factors_).subspan(skipped)) {
      const size_t line = all.size() / outer;
      const size_t run = line / factor.prime;
      Row shorter(outer * (line - run), all.secrecy());
      u64* to = shorter.data();
      for (const u64* from = all.data(); from < all.data() + all.size(); from += line) {
        for (size_t first = 0; first + run < line; first += run) {
          for (size_t j = 0; j < run; ++j) *to++ = subtract(from[first + j], from[line - run + j]);
        }
      }
      all = std::move(shorter);
      outer *= factor.degree;
    }
    return all;
  }

  std::vector<Factor> factors_;
  std::vector<u32> basis_;      // the degree of each element of the powerful basis
  std::vector<u32> monomials_;  // all m degrees, in the same order with m_i along each axis
  std::vector<u64> above_;
  std::vector<u64> below_;
  ComplexDft complex_;
};

}  // namespace

std::shared_ptr<const Ring> tensor_ring(const RingShape& shape) {
  return std::make_shared<TensorRing>(shape, factorize(shape.m));
}

}  // namespace cyclotome
