#include "ring/complex_dft.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "arith/primes.hpp"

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
  forward(kernel_);
}

void complex_butterflies(double* real, double* imaginary, size_t blocks, size_t half,
                         const double* cosines, const double* sines) {
  for (size_t block = 0; block < blocks; ++block) {
    const double cosine = cosines[block];
    const double sine = sines[block];
    for (size_t i = 2 * block * half, end = i + half; i < end; ++i) {
      const double x = (real[i + half] * cosine) - (imaginary[i + half] * sine);
      const double y = (real[i + half] * sine) + (imaginary[i + half] * cosine);
      real[i + half] = real[i] - x;
      imaginary[i + half] = imaginary[i] - y;
      real[i] += x;
      imaginary[i] += y;
    }
  }
}

void ComplexDft::forward(Signal& a) const {
  for (size_t blocks = 1, half = size_ / 2; half > 0; blocks *= 2, half /= 2) {
    complex_butterflies(a.real.data(), a.imaginary.data(), blocks, half, twiddles_.real.data(),
                        twiddles_.imaginary.data());
  }
}

void ComplexDft::inverse(Signal& a) const {
  double* real = a.real.data();
  double* imaginary = a.imaginary.data();
  for (size_t blocks = size_ / 2, half = 1; blocks > 0; blocks /= 2, half *= 2) {
    for (size_t block = 0; block < blocks; ++block) {
      const double cosine = twiddles_.real[block];
      const double sine = twiddles_.imaginary[block];
      for (size_t i = 2 * block * half, end = i + half; i < end; ++i) {
        const double x = real[i] - real[i + half];
        const double y = imaginary[i] - imaginary[i + half];
        real[i] += real[i + half];
        imaginary[i] += imaginary[i + half];
        real[i + half] = (x * cosine) + (y * sine);
        imaginary[i + half] = (y * cosine) - (x * sine);
      }
    }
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
  forward(a);
  for (size_t i = 0; i < size_; ++i) {
    const double x = (a.real[i] * kernel_.real[i]) - (a.imaginary[i] * kernel_.imaginary[i]);
    a.imaginary[i] = (a.real[i] * kernel_.imaginary[i]) + (a.imaginary[i] * kernel_.real[i]);
    a.real[i] = x;
  }
  inverse(a);
  double square = 0;
  for (const u32 k : exponents) {
    if (2 * k > m_) continue;
    square = std::max(square, (a.real[k] * a.real[k]) + (a.imaginary[k] * a.imaginary[k]));
  }
  return std::sqrt(square);
}

}  // namespace cyclotome
