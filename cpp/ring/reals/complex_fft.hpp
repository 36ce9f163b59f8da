#pragma once

#include <vector>

#include "ring/reals/real_row.hpp"

namespace cyclotome {

// The canonical embedding of X^2N + 1, for a power of two N, in both directions.
//
// Modulo X^N - i, the real coefficients a_k become the N complex ones a_k + i * a_(N + k). The FFT
// takes those to the values at z^e, for z = exp(i * pi / 2N) and each e = 1 mod 4. The values at
// the other roots are their conjugates. It takes constant time, and gives the same bits on every
// machine: its twiddles come from a Taylor series in double-doubles, not from the C library.
class ComplexFft {
 public:
  // The FFT of this size N, whose tables are built at its first use and then kept.
  static const ComplexFft& of_size(size_t size);

  // In place, on 2N reals. The values are N real parts and then N imaginary parts.
  template <class Number>
  void forward(RealRow<Number>& row) const {
    transform(row.as_complex(), false);
  }
  // Gives N times the coefficients.
  template <class Number>
  void inverse(RealRow<Number>& row) const {
    transform(row.as_complex(), true);
  }

  // For each j < N, the position of the value at z^(5^j).
  const std::vector<u32>& slot_positions() const { return slot_positions_; }

  // Each of the log2 N layers is sqrt(2) times a unitary map, and adds at most this error, relative
  // to the 2-norm of its result. For doubles that is u = 2^-53 for the twiddle, sqrt(5) * u for the
  // complex product and u for the sum. For double-doubles it is 70, 29 and 10 times u^2. The rest
  // covers the terms of higher order.
  template <class Number>
  static constexpr double kLayerError = RealRow<Number>::kHasLow ? 0x1p-99 : 4.5 * 0x1p-53;

 private:
  explicit ComplexFft(size_t size);

  void transform(const kernels::ComplexRows<double>& values, bool inverse) const;

  size_t size_;
  RealRow<DoubleDouble> twiddles_;  // those of a layer with B blocks start at B
  kernels::ComplexRows<double> twiddle_rows_ = twiddles_.as_complex();
  std::vector<u32> slot_positions_;
};

}  // namespace cyclotome
