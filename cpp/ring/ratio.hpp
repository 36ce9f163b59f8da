// Large rational constants, such as t * Q / P, kept as their word-size factors.
#pragma once

#include <vector>

#include "arith/modulus.hpp"

namespace cyclotome {

class Ratio {
 public:
  Ratio(i64 integer = 1);  // NOLINT(misc-explicit-constructor): an integer is a ratio
  Ratio(std::vector<u64> above, std::vector<u64> below)
      : above_(std::move(above)), below_(std::move(below)) {}

  friend Ratio operator*(Ratio a, const Ratio& b);

  // The factors below must be units.
  u64 modulo(const Modulus& q) const;

 private:
  std::vector<u64> above_;
  std::vector<u64> below_;
  bool negative_ = false;
};

}  // namespace cyclotome
