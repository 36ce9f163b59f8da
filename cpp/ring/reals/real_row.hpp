#pragma once

#include <type_traits>

#include "arith/double_double.hpp"
#include "base/row.hpp"
#include "kernels/table.hpp"

namespace cyclotome {

// A row of uninitialised Numbers: doubles, or double-doubles whose two parts are held apart, so
// that loops over them use vectors.
template <class Number>
class RealRow {
 public:
  static constexpr bool kHasLow = std::is_same_v<Number, DoubleDouble>;

  explicit RealRow(size_t size, Secrecy secrecy = Secrecy::kPublic)
      : high_(size, secrecy), low_(kHasLow ? Row(size, secrecy) : Row()) {}

  // The Number nearest to x.
  static Number nearest(DoubleDouble x) {
    if constexpr (kHasLow) {
      return x;
    } else {
      return x.high;
    }
  }

  size_t size() const { return high_.size(); }
  Number operator[](size_t i) const {
    return nearest({high_.reals()[i], kHasLow ? low_.reals()[i] : 0});
  }
  void set(size_t i, DoubleDouble x) {
    high_.reals()[i] = x.high;
    if constexpr (kHasLow) low_.reals()[i] = x.low;
  }

  // The first half as real parts, and the second as imaginary parts.
  kernels::ComplexRows<double> as_complex() {
    double* high = high_.reals().data();
    double* low = low_.reals().data();
    return {high, high + (high_.size() / 2), low, low + (low_.size() / 2)};
  }

 private:
  Row high_;
  Row low_;
};

}  // namespace cyclotome
