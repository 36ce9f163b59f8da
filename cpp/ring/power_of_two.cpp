#include "ring/power_of_two.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"
#include "ring/reals/complex_fft.hpp"

namespace cyclotome {
namespace {

u32 bit_reversed(size_t index, size_t n) {
  return reverse_bits(static_cast<u32>(index), std::countr_zero(n));
}

class NegacyclicTransform final : public Transform {
 public:
  NegacyclicTransform(const Modulus& q, u64 root, size_t n)
      : q_(q),
        n_(n),
        inverse_of_n_(q.inverse(n)),
        root_of_minus_one_(q.pow(root, n / 2)),
        kernels_(n > kernels::kMaxTransformSize ? &kernels::kPortable
                                                : &kernels::select(q.value(), n)),
        values_(n),
        quotients_(n) {
    // In bit-reversed order, each half of the powers is the one before times a constant.
    values_[0] = 1;
    for (size_t half = 1; half < n; half *= 2) {
      const u64 step = q.pow(root, n / (2 * half));
      for (size_t i = 0; i < half; ++i) values_[half + i] = q.multiply(values_[i], step);
    }
    kernels_->multipliers(values_.data(), quotients_.data(), n, q.value());
  }

  void forward(u64* out, const u64* in, kernels::PrefetchHint hint) const override {
    kernels_->forward(out, in, n_, q_.value(), twiddles(), hint);
  }

  void forward_sum(u64* out, const RowSum& in, kernels::PrefetchHint hint) const override {
    const auto [rows, weights, limit] = in.flatten();
    if (kernels_->forward_sum == nullptr || rows.empty() || rows.size() > kernels::kMaxFusedRows ||
        limit >= kernels_->modulus_limit || n_ == kernels_->size_divisor) {
      Transform::forward_sum(out, in, hint);
      return;
    }
    kernels_->forward_sum({out, weights.data(), kernels::divisor(q_)}, rows.data(), rows.size(), n_,
                          twiddles(), hint);
  }

  // The twiddles for a shorter length are the first of those for n.
  void forward_short(Row& row) const override {
    kernels_->forward(row.data(), row.data(), row.size(), q_.value(), twiddles(), {});
  }

  void inverse(u64* out, const u64* in, u64 scale, kernels::PrefetchHint hint) const override {
    const u64 plain = q_.multiply(scale, inverse_of_n_);
    kernels_->inverse(out, in, n_, q_.value(), twiddles(), multiplier(plain),
                      multiplier(q_.multiply(plain, root_of_minus_one_)), hint);
  }

 private:
  kernels::Twiddles twiddles() const { return {values_.data(), quotients_.data()}; }
  kernels::Multiplier multiplier(u64 value) const {
    return kernels::multiplier(*kernels_, value, q_.value());
  }

  Modulus q_;
  size_t n_;
  u64 inverse_of_n_;
  u64 root_of_minus_one_;
  const kernels::Table* kernels_;
  Row values_;
  Row quotients_;
};

class PowerOfTwoRing final : public Ring {
 public:
  explicit PowerOfTwoRing(const RingShape& shape) : Ring(shape, negacyclic_order(shape.n)) {}

  std::unique_ptr<const Transform> transform(const Modulus& prime) const override {
    return negacyclic_transform(prime, n());
  }

  Row sample_error(Stream& stream) const override { return sample_gaussian(stream, n()); }

  double canonical_norm(std::span<const i64> coefficients) const override {
    require(coefficients.size() == n(), "a polynomial has n coefficients");
    const size_t half = n() / 2;
    RealRow<double> values(n());
    for (size_t i = 0; i < n(); ++i) values.set(i, static_cast<double>(coefficients[i]));
    ComplexFft::of_size(half).forward(values);
    double largest = 0;
    for (size_t i = 0; i < half; ++i) {
      largest = std::max(largest, (values[i] * values[i]) + (values[half + i] * values[half + i]));
    }
    return std::sqrt(largest);
  }

  Row from_power_basis(Row coefficients, const Modulus& /*q*/) const override {
    return coefficients;
  }
  Row to_power_basis(Row coefficients, const Modulus& /*q*/) const override { return coefficients; }
};

}  // namespace

std::vector<u32> negacyclic_order(size_t n) {
  std::vector<u32> exponents(n);
  for (size_t i = 0; i < n; ++i) exponents[i] = (2 * bit_reversed(i, n)) + 1;
  return exponents;
}

std::unique_ptr<const Transform> negacyclic_transform(const Modulus& prime, size_t n) {
  return negacyclic_transform(prime, smallest_root(prime, 2 * n), n);
}

std::unique_ptr<const Transform> negacyclic_transform(const Modulus& q, u64 root, size_t n) {
  return std::make_unique<NegacyclicTransform>(q, root, n);
}

std::shared_ptr<const Ring> power_of_two_ring(const RingShape& shape) {
  return std::make_shared<PowerOfTwoRing>(shape);
}

}  // namespace cyclotome
