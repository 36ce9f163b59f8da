// The butterflies of the complex FFT: near a plain computation, and the same bits in every set.
#include <array>
#include <complex>

#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

// Random double-doubles within the unit square.
struct Numbers {
  explicit Numbers(size_t size) {
    for (size_t part = 0; part < parts.size(); ++part) {
      for (const u64 word : random_words(size, u64{1} << 53)) {
        parts[part].push_back(
            std::ldexp(static_cast<double>(word) - 0x1p52, part < 2 ? -52 : -112));
      }
    }
  }

  template <class Double>
  kernels::ComplexRows<Double> rows(bool wide) {
    if (!wide) return {parts[0].data(), parts[1].data()};
    return {parts[0].data(), parts[1].data(), parts[2].data(), parts[3].data()};
  }
  std::complex<double> operator[](size_t i) const { return {parts[0][i], parts[1][i]}; }

  std::array<std::vector<double>, 4> parts;
};

void check_layer(const Table& table, size_t blocks, size_t half, bool inverse, bool wide) {
  const Numbers before(2 * blocks * half);
  Numbers twiddles(blocks);
  const auto after = [&](const Table& set) {
    Numbers values = before;
    set.complex_layer(
        {values.rows<double>(wide), twiddles.rows<const double>(wide), blocks, half, inverse});
    return values;
  };
  const Numbers values = after(table);
  expect(values.parts == after(kernels::kPortable).parts, "complex_layer's bits, half=", half);
  for (size_t k = 0; k < blocks * half; ++k) {
    const size_t i = k + (k / half * half);
    const std::complex<double> x = before[i];
    const std::complex<double> y = before[i + half];
    const std::complex<double> w = twiddles[k / half];
    const std::complex<double> first = inverse ? x + y : x + (w * y);
    const std::complex<double> second = inverse ? (x - y) * std::conj(w) : x - (w * y);
    expect(std::abs(values[i] - first) + std::abs(values[i + half] - second) < 1e-14,
           "complex_layer, half=", half);
  }
}

}  // namespace

void check_complex_layers(const Table& table) {
  constexpr size_t kPairs = 64;
  for (size_t half = 1; half <= kPairs; half *= 2) {
    for (const bool inverse : {false, true}) {
      for (const bool wide : {false, true}) check_layer(table, kPairs / half, half, inverse, wide);
    }
  }
}

}  // namespace cyclotome::testing
