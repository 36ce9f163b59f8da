// A context's private steps for a bootstrap.
#include "scheme/context.hpp"

namespace cyclotome {

// However many terms drop, each row of the result takes one transform.
Ciphertext Context::blend(Operands xs, std::span<const i64> scalars, bool sheds) const {
  std::vector<State> states;
  for (const Ciphertext* x : xs) states.push_back(state_of(x));
  const BlendPlan plan = model().blend(states, scalars, sheds);
  model().check(plan.result, kRefresh);
  const Base base = instance_->base(plan.sum);
  LazyParts sum;
  for (size_t i = 0; i < xs.size(); ++i) {
    LazyParts term = rescale(lazy(xs[i]->parts), xs[i]->base(), base, plan.weights[i]);
    sum = sum ? cyclotome::add(std::move(sum), std::move(term)) : std::move(term);
  }
  return finish(move(std::move(sum), plan.sum, plan.result), plan.result);
}

Ciphertext Context::divide(const Ciphertext& x, u64 divisor) const {
  return {x.parts, NoiseModel::divide(state_of(x), divisor), x.owner};
}

Ciphertext Context::enter(const Ciphertext& x) const {
  check_same_secret(x, *instance_->owner());
  const auto [correction, state] = model().enter(x.state, x.base().values());
  model().check(state, kRefresh);
  return finish(rescale(lazy(x.parts), x.base(), instance_->q(), correction), state);
}

}  // namespace cyclotome
