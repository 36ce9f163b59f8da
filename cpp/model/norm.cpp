#include "model/norm.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/errors.hpp"
#include "random/samplers.hpp"

namespace cyclotome {
namespace {

// log2 of the l_power norm of the values 2^logs[i].
double log_norm(std::span<const double> logs, double power) {
  double sum = power * logs.front();
  for (const double log : logs.subspan(1)) sum = log_sum(sum, power * log);
  return sum / power;
}

// The failure probability of one tail bound. An operation relies on at most eight: 2^-40 in all.
constexpr double kFailure = 0x1p-43;

// The deviations within which a Gaussian stays at all roots.
double gaussian_tail(const RingShape& ring) {
  return std::sqrt(std::log(static_cast<double>(ring.n) / 2 / kFailure));
}

class CanonicalNorm final : public Norm {
 public:
  CanonicalNorm(const RingShape& ring, double parties)
      : error_(ring.error_deviation),
        secret_(std::sqrt(2 * parties * ring.root_variance / 3)),
        uniform_(std::sqrt(ring.root_variance / 12)),
        tail_(gaussian_tail(ring)),
        product_tail_(product_tail(static_cast<double>(ring.n))),
        all_ones_(ring.largest_norm),
        unit_(std::log2(ring.coefficient_ratio)),
        key_error_(parties == 1 ? error_ : joint_key_error(parties)) {}

  // The third part is (r2 * s) * s.
  double rounding(size_t parts) const override {
    const double two_parts = product_tail_ * uniform_ * std::sqrt(1 + (secret_ * secret_));
    return unit_ + std::log2(parts == 2 ? two_parts : two_parts * (1 + (tail_ * secret_)));
  }

  // The deviations from the mean add as roundings do. The mean has all coefficients count / 2.
  double overflow(size_t parts, size_t count) const override {
    const double log_count = std::log2(static_cast<double>(count));
    const double s = tail_ * secret_;
    return log_sum((log_count / 2) + rounding(parts),
                   log_count + message() + std::log2(1 + s + (parts == 2 ? 0 : s * s)));
  }

  double one() const override { return unit_; }
  double message() const override { return unit_ + std::log2(all_ones_ / 2); }
  double error() const override { return unit_ + std::log2(tail_ * error_); }

  double public_errors() const override {
    return unit_ + std::log2(product_tail_ * error_ * std::sqrt(1 + (2 * secret_ * secret_)));
  }

  // The digits' variances add.
  double digit_errors(std::span<const double> log_digits) const override {
    return unit_ + std::log2(product_tail_ * uniform_ * key_error_) + log_norm(log_digits, 2);
  }

  double of_plaintext(const Ring& ring, std::span<const i64> coefficients) const override {
    return ring.canonical_norm(coefficients);
  }

 private:
  // A joint relinearization key is a sum of one public-key encryption from each party. Its error is
  // itself a sum of products, so the digits that multiply it take a tail bound of their own.
  double joint_key_error(double parties) const {
    return tail_ * error_ * std::sqrt(parties * (1 + (2 * secret_ * secret_)));
  }

  // Solves n * x * K1(2x) = kFailure from above, by K1(z) <= sqrt(pi / 2z) * e^-z * (1 + 3 / 8z).
  static double product_tail(double n) {
    double x = 64;
    for (int i = 0; i < 8; ++i) {
      x = std::log(n * std::sqrt(std::numbers::pi * x / 4) * (1 + (3 / (16 * x))) / kFailure) / 2;
    }
    return x;
  }

  // The standard deviations, at any root of unity, of an error, the secret and a rounding error.
  double error_;
  double secret_;
  double uniform_;
  // Tail bounds over all roots, in standard deviations: for a Gaussian, and for a product of two.
  double tail_;
  double product_tail_;
  double all_ones_;
  double unit_;       // log2 of the coefficient ratio, which every bound includes
  double key_error_;  // stands for the deviation of a switching key's error
};

// KPZ, sections 2.2 and 3.1 and Appendix B.1.3, with B_key = 1 and B_err = 6 sigma.
class ExpansionNorm final : public Norm {
 public:
  explicit ExpansionNorm(const RingShape& ring)
      : spread_(static_cast<double>(ring.spread)), delta_(expansion_factor(ring)) {}

  double rounding(size_t parts) const override {
    return std::log2((1 + delta_ + (parts == 2 ? 0 : delta_ * delta_)) / 2);
  }
  double overflow(size_t parts, size_t count) const override {
    return rounding(parts) + std::log2(2 * static_cast<double>(count));
  }
  double one() const override { return 0; }
  double message() const override { return -1; }
  double error() const override { return std::log2(6 * kErrorDeviation * std::sqrt(spread_)); }
  double public_errors() const override { return error() + std::log2((2 * delta_) + 1); }

  double digit_errors(std::span<const double> log_digits) const override {
    return error() + std::log2(delta_ / 2) + log_norm(log_digits, 1);
  }

  // The 1-norm, which is a true bound. delta would be too small for equal coefficients.
  double of_plaintext(const Ring& /*ring*/, std::span<const i64> coefficients) const override {
    double sum = 0;
    for (const i64 coefficient : coefficients) sum += std::abs(static_cast<double>(coefficient));
    return sum * spread_;
  }

 private:
  double spread_;
  double delta_;
};

}  // namespace

double log_sum(double a, double b) {
  return std::max(a, b) + std::log2(1 + std::exp2(-std::abs(a - b)));
}

double expansion_factor(const RingShape& ring) {
  return 2 * std::sqrt(static_cast<double>(ring.n * ring.spread));
}

std::unique_ptr<const Norm> make_norm(NormKind kind, const RingShape& ring, i64 parties) {
  if (kind == NormKind::kCanonical)
    return std::make_unique<CanonicalNorm>(ring, static_cast<double>(parties));
  require(parties == 1, "the expansion norm is for one party");
  return std::make_unique<ExpansionNorm>(ring);
}

double sum_of_floods(const RingShape& ring, i64 parties) {
  const double deviation = std::sqrt(static_cast<double>(parties) * ring.root_variance / 3);
  return std::log2(ring.coefficient_ratio * gaussian_tail(ring) * deviation);
}

}  // namespace cyclotome
