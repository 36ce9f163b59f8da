// A polynomial's values at the complex m-th roots of unity, for any m.
#pragma once

#include <span>
#include <vector>

#include "base/types.hpp"

namespace cyclotome {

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
  void transform(Signal& a, bool inverse) const;

  u64 m_;
  size_t size_;
  Signal chirp_;
  Signal twiddles_;
  Signal kernel_;
};

}  // namespace cyclotome
