// A polynomial's values at the complex m-th roots of unity, for any m.
#pragma once

#include <span>
#include <vector>

#include "base/types.hpp"

namespace cyclotome {

// One layer of a forward FFT on `blocks` blocks of 2 * half values: (x + w * y, x - w * y) on the
// halves of each, where block b has w = cosines[b] + i * sines[b].
void complex_butterflies(double* real, double* imaginary, size_t blocks, size_t half,
                         const double* cosines, const double* sines);

// Bluestein's convolution, by transforms of a power-of-two size in doubles.
class ComplexDft {
 public:
  explicit ComplexDft(u64 m);

  // The largest |a(z^k)| over these k, for the polynomial with these terms.
  double largest(std::span<const i64> coefficients, std::span<const u32> degrees,
                 std::span<const u32> exponents) const;

 private:
  struct Signal {
    explicit Signal(size_t size) : real(size), imaginary(size) {}

    std::vector<double> real;
    std::vector<double> imaginary;
  };

  // The forward transform gives bit-reversed order. The inverse undoes it, times the size.
  void forward(Signal& a) const;
  void inverse(Signal& a) const;

  u64 m_;
  size_t size_;
  Signal chirp_;
  Signal twiddles_;
  Signal kernel_;
};

}  // namespace cyclotome
