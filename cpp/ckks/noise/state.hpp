#pragma once

#include "base/types.hpp"

namespace cyclotome::ckks {

// A ciphertext's public state. The invariant: c(s) is a polynomial whose slots are scale * (z + e),
// modulo the level's primes, for the exact values z and errors e.
struct State {
  // 2l at level l, with the scale D_l. A product that is not yet rescaled has the same primes, the
  // stage 2l + 1 and the scale D_l * S_l. Only that can have three parts.
  size_t stage;
  size_t parts;
  bool is_real;      // whether every z is
  double magnitude;  // a bound on |z| in every slot
  double error;      // and on |e|
  // A bound on the error of what decryption gives. NoiseModel::completed works it out.
  double error_bound = 0;
  // Whether it was made of decryption shares. `error` then counts their floods, and no more follow.
  bool has_floods = false;

  size_t level() const { return stage / 2; }
  bool is_rescaled() const { return stage % 2 == 0; }
};

}  // namespace cyclotome::ckks
