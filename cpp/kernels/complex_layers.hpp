// The butterflies of a complex FFT, on doubles or double-doubles, for vectors of any width.
//
// Every lane goes through the same roundings, so the bits do not depend on the width. All code here
// is part of one template, whose argument is private to each set's file, so no two sets share any.
#pragma once

#include <type_traits>
#include <utility>

#include "arith/double_double.hpp"
#include "kernels/table.hpp"

namespace cyclotome::kernels {

// Isa::Reals is a double or a vector of them, and Isa::product gives a * b exactly, as a
// DoubleWord.
template <class Isa>
class ComplexKernel {
 public:
  [[gnu::flatten]] static void run(const ComplexLayer& layer) {
    if (layer.values.real_low == nullptr) {
      layer.inverse ? apply<Reals, true>(layer) : apply<Reals, false>(layer);
    } else {
      layer.inverse ? apply<Wide, true>(layer) : apply<Wide, false>(layer);
    }
  }

 private:
  using Reals = Isa::Reals;
  using Wide = DoubleWord<Reals>;
  static constexpr size_t kLanes = sizeof(Reals) / sizeof(u64);

  template <class Number>
  struct Complex {
    Number real;
    Number imaginary;
  };

  // A sum, and a * b + c * d. The FFT's bound is on absolute errors, so double-doubles take short
  // cuts: with u = 2^-53, they err by at most 5u^2 * (|a| + |b|) and 20u^2 * (|a * b| + |c * d|).
  static Reals plus(Reals a, Reals b) { return a + b; }
  static Wide plus(Wide a, Wide b) {
    const Wide highs = Wide::sum(a.high, b.high);
    return Wide::ordered_sum(highs.high, highs.low + (a.low + b.low));
  }
  static Reals dot(Reals a, Reals b, Reals c, Reals d) { return (a * b) + (c * d); }
  static Wide dot(Wide a, Wide b, Wide c, Wide d) {
    const Wide first = Isa::product(a.high, b.high);
    const Wide second = Isa::product(c.high, d.high);
    const Wide highs = Wide::sum(first.high, second.high);
    const Reals lows = highs.low + (first.low + second.low);
    const Reals mixed = dot(a.high, b.low, a.low, b.high) + dot(c.high, d.low, c.low, d.high);
    return Wide::ordered_sum(highs.high, lows + mixed);
  }

  template <bool Inverse, class Number>
  static void butterfly(Complex<Number>& x, Complex<Number>& y, const Complex<Number>& w) {
    if constexpr (!Inverse) {
      y = {dot(y.real, w.real, y.imaginary, -w.imaginary),
           dot(y.real, w.imaginary, y.imaginary, w.real)};
    }
    const Complex<Number> gap{plus(x.real, -y.real), plus(x.imaginary, -y.imaginary)};
    x = {plus(x.real, y.real), plus(x.imaginary, y.imaginary)};
    y = gap;
    if constexpr (Inverse) {
      y = {dot(gap.real, w.real, gap.imaginary, w.imaginary),
           dot(gap.imaginary, w.real, gap.real, -w.imaginary)};
    }
  }

  template <class Number, bool Inverse, size_t Half = 1>
  static void apply(const ComplexLayer& layer) {
    if constexpr (Half == kLanes) {
      long_blocks<Number, Inverse>(layer);
    } else if (layer.half == Half) {
      short_blocks<Number, Inverse, Half>(layer);
    } else {
      apply<Number, Inverse, 2 * Half>(layer);
    }
  }

  // Each half of a block is whole vectors.
  template <class Number, bool Inverse>
  static void long_blocks(const ComplexLayer layer) {
    for (size_t block = 0; block < layer.blocks; ++block) {
      const auto w = load<Number, kLanes>(layer.twiddles, block);
      for (size_t i = 2 * block * layer.half, end = i + layer.half; i < end; i += kLanes) {
        auto x = load<Number>(layer.values, i);
        auto y = load<Number>(layer.values, i + layer.half);
        butterfly<Inverse>(x, y, w);
        store(layer.values, i, x);
        store(layer.values, i + layer.half, y);
      }
    }
  }

  // Two vectors hold several blocks. Their first halves go to x, and their second halves to y.
  template <class Number, bool Inverse, size_t Half>
  static void short_blocks(const ComplexLayer layer) {
    const auto even_runs = [](size_t lane) { return lane + (lane / Half * Half); };
    const auto odd_runs = [](size_t lane) { return lane + (lane / Half * Half) + Half; };
    const auto first = [](size_t lane) { return source<Half>(lane); };
    const auto second = [](size_t lane) { return source<Half>(lane + kLanes); };
    for (size_t block = 0; block < layer.blocks; block += kLanes / Half) {
      const size_t i = 2 * block * Half;
      const auto a = load<Number>(layer.values, i);
      const auto b = load<Number>(layer.values, i + kLanes);
      auto x = shuffle(a, b, even_runs);
      auto y = shuffle(a, b, odd_runs);
      butterfly<Inverse>(x, y, load<Number, Half>(layer.twiddles, block));
      store(layer.values, i, shuffle(x, y, first));
      store(layer.values, i + kLanes, shuffle(x, y, second));
    }
  }

  // The lane of x and then y that goes back to this position.
  template <size_t Half>
  static constexpr size_t source(size_t position) {
    const size_t run = position / Half;
    return (run % 2 * kLanes) + (run / 2 * Half) + (position % Half);
  }

  // The vector whose lane i is lane(i).
  template <class Lane>
  static Reals gather(Lane lane) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return Reals{lane(I)...};
    }(std::make_index_sequence<kLanes>());
  }

  // Lane i is lane pick(i) of a and then b. Under its sanitizers, GCC 12 miscompiles a subscript of
  // a conditional vector, so each branch has its own.
  template <class Pick>
  static Reals shuffle(Reals a, Reals b, Pick pick) {
    return gather([&](size_t i) {
      const size_t lane = pick(i) % kLanes;
      return pick(i) < kLanes ? a[lane] : b[lane];
    });
  }
  template <class Pick>
  static Wide shuffle(Wide a, Wide b, Pick pick) {
    return {shuffle(a.high, b.high, pick), shuffle(a.low, b.low, pick)};
  }
  template <class Number, class Pick>
  static Complex<Number> shuffle(const Complex<Number>& a, const Complex<Number>& b, Pick pick) {
    return {shuffle(a.real, b.real, pick), shuffle(a.imaginary, b.imaginary, pick)};
  }

  // The values from `at` on, each in Repeats lanes.
  template <class Number, size_t Repeats = 1, class Double>
  static Complex<Number> load(const ComplexRows<Double>& rows, size_t at) {
    const auto from = [at](const double* row) {
      if constexpr (Repeats > 1) return gather([&](size_t i) { return row[at + (i / Repeats)]; });
      Reals all;
      __builtin_memcpy(&all, row + at, sizeof all);
      return all;
    };
    if constexpr (std::is_same_v<Number, Wide>) {
      return {{from(rows.real), from(rows.real_low)},
              {from(rows.imaginary), from(rows.imaginary_low)}};
    } else {
      return {from(rows.real), from(rows.imaginary)};
    }
  }

  template <class Number>
  static void store(const ComplexRows<double>& rows, size_t at, const Complex<Number>& x) {
    const auto to = [at](double* row, Reals all) { __builtin_memcpy(row + at, &all, sizeof all); };
    if constexpr (std::is_same_v<Number, Wide>) {
      to(rows.real, x.real.high);
      to(rows.real_low, x.real.low);
      to(rows.imaginary, x.imaginary.high);
      to(rows.imaginary_low, x.imaginary.low);
    } else {
      to(rows.real, x.real);
      to(rows.imaginary, x.imaginary);
    }
  }
};

}  // namespace cyclotome::kernels
