#include "ring/naive.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "random/samplers.hpp"

namespace cyclotome {
namespace {

// Divides by a monic polynomial in place: the remainder ends below the quotient.
void divide(std::span<i64> dividend, std::span<const i64> divisor) {
  const size_t degree = divisor.size() - 1;
  for (size_t i = dividend.size(); i-- > degree;) {
    for (size_t j = 0; j < degree; ++j) dividend[i - degree + j] -= dividend[i] * divisor[j];
  }
}

// X^m - 1 over the cyclotomic polynomials of m's proper divisors.
std::vector<i64> cyclotomic(u64 m) {
  std::vector<i64> phi(m + 1);
  phi.front() = -1;
  phi.back() = 1;
  for (u64 d = 1; d < m; ++d) {
    if (m % d != 0) continue;
    const std::vector<i64> factor = cyclotomic(d);
    divide(phi, factor);
    phi.erase(phi.begin(), phi.begin() + std::ssize(factor) - 1);
  }
  return phi;
}

class DenseTransform final : public Transform {
 public:
  DenseTransform(const Modulus& q, u64 m, std::span<const u32> exponents, std::span<const i64> phi)
      : q_(q), n_(exponents.size()), evaluate_(n_ * n_), interpolate_(n_ * n_) {
    const u64 root = smallest_root(q, m);
    for (size_t i = 0; i < n_; ++i) {
      // Lagrange's polynomial is Phi_m / (X - point), over its own value at the point.
      const u64 point = q.pow(root, exponents[i]);
      u64 coefficient = 0;
      u64 value = 0;
      for (size_t j = n_; j-- > 0;) {
        coefficient = q.add(q.multiply(coefficient, point), q.reduce_signed(phi[j + 1]));
        value = q.add(q.multiply(value, point), coefficient);
        interpolate_[(j * n_) + i] = coefficient;
        evaluate_[(i * n_) + j] = q.pow(point, j);
      }
      for (size_t at = i; at < n_ * n_; at += n_) {
        interpolate_[at] = q.divide(interpolate_[at], value);
      }
    }
  }

  void forward(u64* out, const u64* in, kernels::Sequel /*sequel*/) const override {
    apply(evaluate_, out, in, 1);
  }
  void inverse(u64* out, const u64* in, u64 scale, kernels::Sequel /*sequel*/) const override {
    apply(interpolate_, out, in, scale);
  }

 private:
  void apply(const std::vector<u64>& matrix, u64* out, const u64* in, u64 scale) const {
    Row scaled(n_, Secrecy::kSecret);
    for (size_t j = 0; j < n_; ++j) scaled[j] = q_.multiply(in[j], scale);
    for (size_t i = 0; i < n_; ++i) {
      u128 sum = 0;  // of fewer than 256 products
      for (size_t j = 0; j < n_; ++j) sum += u128{matrix[(i * n_) + j]} * scaled[j];
      out[i] = q_.reduce_wide(sum);
    }
  }

  Modulus q_;
  size_t n_;
  std::vector<u64> evaluate_;
  std::vector<u64> interpolate_;
};

class NaiveRing final : public Ring {
 public:
  NaiveRing(const RingShape& shape, std::vector<u32> units)
      : Ring(shape, std::move(units)), phi_(cyclotomic(shape.m)) {}

  std::unique_ptr<const Transform> transform(const Modulus& prime) const override {
    return std::make_unique<DenseTransform>(prime, shape().m, exponents(), phi_);
  }

  Row sample_error(Stream& stream) const override {
    Row drawn = sample_gaussian(stream, shape().m);
    divide(drawn.integers(), phi_);
    Row error(n(), Secrecy::kSecret);
    std::copy_n(drawn.data(), n(), error.data());
    return error;
  }

  double canonical_norm(std::span<const i64> coefficients) const override {
    require(coefficients.size() == n(), "a polynomial has n coefficients");
    double largest = 0;
    for (const u32 exponent : exponents()) {
      const double angle = 2 * std::numbers::pi * exponent / static_cast<double>(shape().m);
      std::complex<double> value = 0;
      for (size_t j = n(); j-- > 0;) {
        value = (value * std::polar(1.0, angle)) + static_cast<double>(coefficients[j]);
      }
      largest = std::max(largest, std::abs(value));
    }
    return largest;
  }

 private:
  std::vector<i64> phi_;
};

}  // namespace

std::shared_ptr<const Ring> naive_ring(u64 m) {
  require(m >= 3 && m <= 256, "a naive ring has m from 3 to 256");
  std::vector<u32> units;
  for (u32 k = 1; k < m; ++k) {
    if (std::gcd(k, m) == 1) units.push_back(k);
  }
  const RingShape shape{.m = m,
                        .n = units.size(),
                        .prime_step = m,
                        .error_deviation = kErrorDeviation * std::sqrt(static_cast<double>(m)),
                        .largest_norm = static_cast<double>(units.size())};
  return std::make_shared<NaiveRing>(shape, std::move(units));
}

}  // namespace cyclotome
