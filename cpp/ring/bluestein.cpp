#include "ring/tensor_ring.hpp"

#include <algorithm>

#include "arith/primes.hpp"
#include "kernels/dispatch.hpp"
#include "ring/column_stage.hpp"
#include "ring/power_of_two.hpp"

namespace cyclotome {
namespace {

// With w^2 = z, z^(j * k) is w^(j^2) * w^(k^2) / w^((k - j)^2). The inverse is the DFT of length m,
// with zeros at the roots that are not primitive, reduced modulo Phi_m.
class Bluestein final : public Transform {
 public:
  Bluestein(const Modulus& q, const Factor& factor)
      : q_(q),
        m_(factor.power),
        padded_(factor.root_order / 2),
        exponents_(factor.exponents()),
        convolution_(negacyclic_transform(q, padded_)),
        inverse_of_m_(q.inverse(m_)) {
    const std::vector<u64> w = powers_of(q.pow(smallest_root(q, m_), (m_ + 1) / 2), m_, q);
    forward_ = direction(w, 1);
    inverse_ = direction(w, m_ - 1);
  }

  void forward(u64* out, const u64* in, kernels::PrefetchHint /*hint*/) const override {
    Row line(padded_, Secrecy::kSecret);
    std::ranges::fill(line.words().subspan(degree()), 0);
    multiply(line.data(), in, forward_.chirp, degree());
    convolve(line, forward_, 1);
    kernels::select(0, degree()).gather(out, line.data(), exponents_.data(), degree());
  }

  void inverse(u64* out, const u64* in, u64 scale, kernels::PrefetchHint /*hint*/) const override {
    Row line(padded_, Secrecy::kSecret);
    std::ranges::fill(line.words(), 0);
    for (size_t i = 0; i < degree(); ++i) line[exponents_[i]] = in[i];
    multiply(line.data(), line.data(), inverse_.chirp, m_);
    convolve(line, inverse_, q_.multiply(scale, inverse_of_m_));
    const Modulus q = q_;  // a copy, which the row cannot alias
    for (size_t first = 0, run = m_ - degree(); first < degree(); first += run) {
      for (size_t j = 0; j < run; ++j) {
        out[first + j] = q.add(line[first + j], q.negate(line[degree() + j]));
      }
    }
  }

 private:
  struct Direction {
    Row chirp;
    Row kernel;  // transformed
  };

  size_t degree() const { return exponents_.size(); }

  // The index of an output less that of an input lies in (1 - m, m) going forward, and in
  // (-m, m - 1) going back.
  Direction direction(const std::vector<u64>& w, u64 sign) const {
    Direction tables{Row(m_), Row(padded_)};
    std::ranges::fill(tables.kernel.words(), 0);
    for (u64 j = 0; j < m_; ++j) {
      const u64 square = j * j * sign % m_;
      tables.chirp[j] = w[square];
      const u64 entry = w[(m_ - square) % m_];
      if (sign == 1 || j + 1 < m_) tables.kernel[j] = entry;
      if (j > 0 && (sign != 1 || j + 1 < m_)) tables.kernel[padded_ - j] = q_.negate(entry);
    }
    convolution_->forward(tables.kernel.data(), tables.kernel.data(), {});
    return tables;
  }

  void multiply(u64* out, const u64* a, const Row& table, size_t size) const {
    const u64* b = table.data();
    const kernels::Products product{out, nullptr, &a, &b, 1};
    kernels::select(q_.value(), size).product_sums(&product, 1, size, kernels::divisor(q_));
  }

  void convolve(Row& line, const Direction& tables, u64 scale) const {
    convolution_->forward(line.data(), line.data(), {});
    multiply(line.data(), line.data(), tables.kernel, padded_);
    convolution_->inverse(line.data(), line.data(), scale, {});
    multiply(line.data(), line.data(), tables.chirp, m_);
  }

  Modulus q_;
  u64 m_;
  size_t padded_;
  std::vector<u32> exponents_;
  std::unique_ptr<const Transform> convolution_;
  u64 inverse_of_m_;
  Direction forward_;
  Direction inverse_;
};

}  // namespace

std::unique_ptr<const Transform> bluestein_transform(const Modulus& prime, const Factor& factor) {
  return std::make_unique<Bluestein>(prime, factor);
}

}  // namespace cyclotome
