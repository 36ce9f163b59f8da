#include "ring/column_stage.hpp"

#include <algorithm>
#include <numeric>

#include "arith/primes.hpp"
#include "base/row.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome {
namespace {

using kernels::Pass;

std::vector<u32> in_order(size_t size) {
  std::vector<u32> positions(size);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// The residues of a polynomial modulo factors of X^size - 1, in the order that kSplit gives them.
void split(std::vector<u64>& a, int layers, std::span<const u64> twiddles, const Modulus& q) {
  for (size_t blocks = 1; blocks >> layers == 0; blocks *= 2) {
    const size_t half = a.size() / blocks / 2;
    for (size_t block = 0; block < blocks; ++block) {
      for (size_t i = 2 * block * half, end = i + half; i < end; ++i) {
        const u64 turned = q.multiply(a[i + half], twiddles[block]);
        a[i + half] = q.add(a[i], q.negate(turned));
        a[i] = q.add(a[i], turned);
      }
    }
  }
}

}  // namespace

std::vector<u64> powers_of(u64 root, size_t count, const Modulus& q) {
  std::vector<u64> powers(count, 1);
  for (size_t i = 1; i < count; ++i) powers[i] = q.multiply(powers[i - 1], root);
  return powers;
}

ColumnStage::ColumnStage(std::span<const Factor> factors, size_t n, const Modulus& q, bool inverse)
    : q_(q), inverse_(inverse), kernels_(&kernels::select(q.value(), kernels::kMaxTransformSize)) {
  size_t length = 1;
  for (const Factor& factor : factors) length *= factor.degree;
  count_ = n / length;

  std::vector<u32> coefficients = {0};
  for (const Factor& factor : factors) {
    Pass axis{};
    axis.outer = coefficients.size();
    axis.blocks = 1;
    axis.size = factor.degree;
    axis.inner = length / axis.outer / axis.size;
    const std::vector<u32> along = factor.method == Factor::Method::kRader
                                       ? add_rader(factor, axis)
                                       : add_matrix(factor, axis);
    std::vector<u32> longer;
    for (const u32 outer : coefficients) {
      for (const u32 j : along) longer.push_back((outer * factor.degree) + j);
    }
    coefficients = std::move(longer);
  }
  reads_ = inverse ? in_order(length) : coefficients;
  writes_ = in_order(length);
  if (!inverse) return;
  for (u32 i = 0; i < length; ++i) writes_[coefficients[i]] = i;
}

const u64* ColumnStage::keep_weights(std::vector<u64> weights) {
  for (u64& w : weights) w = kernels_->weight(w, q_.value());
  return weights_.emplace_back(std::move(weights)).data();
}

// A dense matrix. The inverse is the DFT of length m_i, with zeros at the roots that are not
// primitive, reduced modulo Phi_(m_i).
std::vector<u32> ColumnStage::add_matrix(const Factor& factor, Pass axis) {
  const size_t size = factor.degree;
  if (size == 1) return {0};
  const u64 m = factor.power;
  const std::vector<u64> z = powers_of(smallest_root(q_, m), m, q_);
  const std::vector<u32> exponents = factor.exponents();
  const u64 inverse_of_m = q_.inverse(m);
  std::vector<u64> matrix(size * size);
  for (size_t j = 0; j < size; ++j) {
    const u64 top = size + (j % (m - size));
    for (size_t i = 0; i < size; ++i) {
      const u64 k = exponents[i];
      if (inverse_) {
        const u64 dual = q_.add(z[(m - k) * j % m], q_.negate(z[(m - k) * top % m]));
        matrix[(j * size) + i] = q_.multiply(dual, inverse_of_m);
      } else {
        matrix[(i * size) + j] = z[k * j % m];
      }
    }
  }
  axis.kind = Pass::Kind::kMatrix;
  axis.weights = keep_weights(std::move(matrix));
  axis.row_step = static_cast<ptrdiff_t>(size);
  passes_.push_back(axis);
  return in_order(size);
}

// In the basis z^(g^-b), the value at z^(g^a) is a cyclic convolution with z^(g^c) (Rader). That
// basis has z^(p - 1) in place of 1, and a kRebase pass changes to it. Butterflies split the
// convolution into products modulo X^size - w, each of which is a Toeplitz matrix.
std::vector<u32> ColumnStage::add_rader(const Factor& factor, Pass axis) {
  const u64 p = factor.prime;
  const size_t blocks = size_t{1} << factor.layers;
  const size_t size = factor.degree / blocks;
  const std::vector<u64> z = powers_of(smallest_root(q_, p), p, q_);
  const std::vector<u32> exponents = factor.exponents();
  const u64 scale = q_.inverse(inverse_ ? blocks * p : blocks);
  std::vector<u32> coefficients(factor.degree);
  std::vector<u64> kernel(factor.degree);
  for (size_t b = 0; b < factor.degree; ++b) {
    const u32 j = exponents[(factor.degree - b) % factor.degree];
    coefficients[b] = j == p - 1 ? 0 : j;
    kernel[b] = q_.multiply(inverse_ ? q_.add(z[p - j], q_.negate(1)) : z[exponents[b]], scale);
  }

  // Block b of any layer is modulo X^length - roots[b], and roots[2b] splits it.
  const u64 root = smallest_root(q_, blocks);
  std::vector<u64> roots;
  std::vector<u64> splitting;
  std::vector<u64> merging;
  for (u32 b = 0; b < blocks; ++b) {
    roots.push_back(q_.pow(root, reverse_bits(b, factor.layers)));
    if (b % 2 == 0) merging.push_back(q_.inverse(splitting.emplace_back(roots[b])));
  }
  split(kernel, factor.layers, splitting, q_);
  std::vector<u64> diagonals;
  for (size_t b = 0; b < blocks; ++b) {
    const u64* residue = &kernel[b * size];
    for (size_t i = size; i-- > 0;) diagonals.push_back(residue[i]);
    for (size_t i = size; i-- > 1;) diagonals.push_back(q_.multiply(residue[i], roots[b]));
  }

  axis.kind = Pass::Kind::kRebase;
  const Pass rebase = axis;
  if (!inverse_) passes_.push_back(rebase);
  axis.kind = Pass::Kind::kSplit;
  add_butterflies(axis, factor.layers, splitting);
  passes_.push_back({Pass::Kind::kMatrix, axis.outer, blocks, size, axis.inner, 0, nullptr,
                     keep_weights(std::move(diagonals)) + size - 1,
                     static_cast<ptrdiff_t>((2 * size) - 1), -1});
  axis.kind = Pass::Kind::kMerge;
  add_butterflies(axis, factor.layers, merging);
  if (inverse_) passes_.push_back(rebase);
  return coefficients;
}

void ColumnStage::add_butterflies(Pass axis, int layers, std::span<const u64> twiddles) {
  std::vector<kernels::Multiplier>& kept = twiddles_.emplace_back();
  for (const u64 w : twiddles) kept.push_back(kernels::multiplier(*kernels_, w, q_.value()));
  axis.twiddles = kept.data();
  const ptrdiff_t first = std::ssize(passes_);
  for (; layers > 0; layers -= axis.layers) {
    axis.layers = std::min(layers, 2);
    passes_.push_back(axis);
    axis.blocks <<= axis.layers;
    axis.size >>= axis.layers;
  }
  if (axis.kind == Pass::Kind::kMerge) std::reverse(passes_.begin() + first, passes_.end());
}

void ColumnStage::run(u64* out, const u64* in, u64 scale) const {
  Row scratch(kernels::kColumnScratch * reads_.size(), Secrecy::kSecret);
  const kernels::Multiplier multiplier = kernels::multiplier(*kernels_, scale, q_.value());
  const kernels::Columns job{reads_.size(),  count_,         reads_.data(),
                             writes_.data(), passes_.data(), passes_.size()};
  kernels_->columns(out, in, job, q_.value(), scale == 1 ? nullptr : &multiplier, scratch.data());
}

}  // namespace cyclotome
