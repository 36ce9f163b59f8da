#include "exact/noise/matrix_plan.hpp"

#include "arith/modulus.hpp"
#include "base/errors.hpp"
#include "exact/noise/noise_model.hpp"

namespace cyclotome::exact {

MatrixPlan plan_weighted_sums(std::span<const State> xs, std::span<const i64> matrix) {
  require(!xs.empty() && !matrix.empty() && matrix.size() % xs.size() == 0,
          "a matrix has a column for each term");
  // This also refuses terms at another stage, whatever their weights.
  const State zero = NoiseModel::multiply_scalar(NoiseModel::sum(xs), 0);
  const Modulus t(zero.t);
  MatrixPlan plan;
  std::vector<State> terms;
  while (plan.weights.size() < matrix.size()) {
    terms.clear();
    for (const State& x : xs) {
      const i64 weight = plan.weights.emplace_back(t.centre_signed(matrix[plan.weights.size()]));
      if (weight != 0) terms.push_back(NoiseModel::multiply_scalar(x, weight));
    }
    plan.sums.push_back(terms.empty() ? zero : NoiseModel::sum(terms));
  }
  return plan;
}

}  // namespace cyclotome::exact
