#include "ring/reals/complex_dft.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "arith/primes.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome {

// Real coefficients have conjugate values at k and m - k, so the first half of them is enough.
ComplexDft::ComplexDft(u64 m)
    : m_(m), size_(std::bit_ceil(m + (m / 2))), chirp_(m), twiddles_(size_ / 2), kernel_(size_) {
  using std::numbers::pi;
  const size_t half = size_ / 2;
  for (u32 i = 0; i < half; ++i) {
    const double angle = pi * reverse_bits(i, std::countr_zero(half)) / static_cast<double>(half);
    twiddles_.real[i] = std::cos(angle);
    twiddles_.imaginary[i] = std::sin(angle);
  }
  for (u64 j = 0; j < m; ++j) {
    const double angle = pi * static_cast<double>(j * j % (2 * m)) / static_cast<double>(m);
    chirp_.real[j] = std::cos(angle);
    chirp_.imaginary[j] = std::sin(angle);
    for (const size_t at : {(size_ - j) % size_, 2 * j <= m ? j : (size_ - j) % size_}) {
      kernel_.real[at] = chirp_.real[j] / static_cast<double>(size_);
      kernel_.imaginary[at] = -chirp_.imaginary[j] / static_cast<double>(size_);
    }
  }
  transform(kernel_, false);
}

void ComplexDft::transform(Signal& a, bool inverse) const {
  for (size_t step = 1; step < size_; step *= 2) {
    const size_t blocks = inverse ? size_ / (2 * step) : step;
    kernels::select(0, size_).complex_layer({{a.real.data(), a.imaginary.data()},
                                             {twiddles_.real.data(), twiddles_.imaginary.data()},
                                             blocks,
                                             size_ / (2 * blocks),
                                             inverse});
  }
}

// The final chirp has absolute value 1, so it is left out.
double ComplexDft::largest(std::span<const i64> coefficients, std::span<const u32> degrees,
                           std::span<const u32> exponents) const {
  Signal a(size_);
  for (size_t i = 0; i < degrees.size(); ++i) {
    a.real[degrees[i]] = static_cast<double>(coefficients[i]) * chirp_.real[degrees[i]];
    a.imaginary[degrees[i]] = static_cast<double>(coefficients[i]) * chirp_.imaginary[degrees[i]];
  }
  transform(a, false);
  for (size_t i = 0; i < size_; ++i) {
    const double x = (a.real[i] * kernel_.real[i]) - (a.imaginary[i] * kernel_.imaginary[i]);
    a.imaginary[i] = (a.real[i] * kernel_.imaginary[i]) + (a.imaginary[i] * kernel_.real[i]);
    a.real[i] = x;
  }
  transform(a, true);
  double square = 0;
  for (const u32 k : exponents) {
    if (2 * k > m_) continue;
    square = std::max(square, (a.real[k] * a.real[k]) + (a.imaginary[k] * a.imaginary[k]));
  }
  return std::sqrt(square);
}

}  // namespace cyclotome
