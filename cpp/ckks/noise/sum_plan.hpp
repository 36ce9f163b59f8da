// Weighted sums of terms at any stages.
#pragma once

#include "ckks/noise/noise_model.hpp"

namespace cyclotome::ckks {

// A term first loses primes with no rounding, which keeps its scale. It is multiplied by the
// integer nearest to its scalar times `scale`, and then rescaled from the primes that it has left
// to those of the sum. So one integer is both the weight and the change of scale.
struct SumPlan {
  struct Term {
    size_t index;
    DoubleDouble scale;
  };

  // The terms that keep the same primes. They share their rounding, and need none if those are the
  // sum's.
  struct Group {
    PrimeSet primes;
    std::vector<Term> terms;
  };

  std::vector<Group> groups;
  State result;
};

// The least stage of x times scalars that are all whole, or are not.
inline size_t stage_after_scalars(const State& x, bool are_whole) {
  return are_whole ? x.stage : x.stage + (x.is_rescaled() ? 1 : 2);
}

// The sum at a stage that each term can reach. Only the terms at that stage may have three parts.
SumPlan plan_sum(const NoiseModel& model, std::span<const State> xs,
                 std::span<const Scalar> scalars, size_t stage);

}  // namespace cyclotome::ckks
