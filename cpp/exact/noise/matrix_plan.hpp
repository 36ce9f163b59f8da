// The noise of a plain matrix times a column of ciphertexts.
#pragma once

#include "exact/noise/state.hpp"

namespace cyclotome::exact {

struct MatrixPlan {
  std::vector<i64> weights;  // the matrix, centred modulo t
  std::vector<State> sums;   // for each of its rows
};

// The xs are at one stage, and the matrix is given row by row. A weight of 0 adds no noise.
MatrixPlan plan_weighted_sums(std::span<const State> xs, std::span<const i64> matrix);

}  // namespace cyclotome::exact
