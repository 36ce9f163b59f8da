// A ciphertext's public state, and the plans by which operations change it.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "base/types.hpp"

namespace cyclotome::exact {

// The invariant of both schemes: t * c(s) = factor * m + t * e modulo the ciphertext's primes, for
// the message m and a unit `factor` modulo t (KPZ, Appendix A). A fresh factor is 1 in BGV and -Q
// in BFV. Multiplying by a small integer to change the factor is called a correction.
struct State {
  u64 t;
  u64 factor;
  size_t rung;  // on the Ladder, which gives its primes
  size_t parts;
  double bound;     // log2 of a bound on the noise: see Bounds
  bool multiplied;  // since its last modulus switch; BGV then drops a level before the next product
  // Under dynamic switching: the level at which static switching would have it, and whether it has
  // left that level's primes and factor. If so, it has the noise budget to return to them.
  size_t level;
  bool off_schedule;
  // Whether it was made of decryption shares. Its bound then counts their floods, and has no cap.
  bool has_floods = false;

  // Ciphertexts with equal stages can be added with no modulus switch or correction.
  auto stage() const { return std::tuple(rung, !multiplied, factor, parts, level, off_schedule); }
};

using StatePairs = std::span<const std::pair<State, State>>;

// The states that two operands are switched to, and the state of the result.
struct Step {
  State left;
  State right;
  State result;
};

// A sum of products, which is scaled once. Each step's result is corrected to the sum's factor.
struct TensorPlan {
  std::vector<Step> steps;
  State result;
};

// The states before and after a key switch. A modulus switch between them shares its rounding.
struct SwitchPlan {
  State operand;
  State result;
};

}  // namespace cyclotome::exact
