// Weighted sums of many ciphertexts, each in one pass.
#include "base/errors.hpp"
#include "scheme/context.hpp"

namespace cyclotome {

Ciphertext Context::weighted_sum(Operands xs, std::span<const i64> scalars) const {
  require(xs.size() == scalars.size(), "a weighted sum takes pairs");
  std::vector<State> terms;
  std::vector<i64> weights;
  for (size_t i = 0; i < xs.size(); ++i) {
    const Modulus t(state_of(xs[i]).t);
    weights.push_back(t.centre(t.reduce_signed(scalars[i])));
    terms.push_back(NoiseModel::multiply_scalar(xs[i]->state, weights[i]));
  }
  const State state = checked(NoiseModel::sum(terms), xs.size() == 1 ? kScalarProduct : kSum);

  const auto parts = [&](const Prime& prime) {
    LazyRows rows(state.parts, LazyRow(prime, xs[0]->base().n()));
    for (size_t i = 0; i < xs.size(); ++i) {
      for (size_t j = 0; j < rows.size(); ++j) rows[j] += weights[i] * xs[i]->parts[j].at(prime);
    }
    return rows;
  };
  return finish(parts, state);
}

Ciphertext Context::plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts) const {
  require(xs.size() == plaintexts.size(), "a weighted sum takes pairs");
  std::vector<State> terms;
  for (size_t i = 0; i < xs.size(); ++i) {
    require(plaintexts[i] != nullptr, "a weighted sum takes plaintexts");
    const State& x = state_of(xs[i]);
    instance_->check_fits(*plaintexts[i], x.t);
    const double norm = plaintexts[i]->norm(model().plain_scale(x), model());
    terms.push_back(model().multiply_plain(x, norm));
  }
  const State state = checked(NoiseModel::sum(terms), kPlainProduct);

  std::vector<Poly> multipliers;
  for (size_t i = 0; i < xs.size(); ++i) {
    multipliers.push_back(plaintexts[i]->poly(model().plain_scale(xs[i]->state), xs[i]->base()));
  }
  const auto parts = [&](const Prime& prime) {
    std::vector<Products> sums(state.parts);
    for (size_t i = 0; i < xs.size(); ++i) {
      for (size_t j = 0; j < sums.size(); ++j) {
        sums[j].a.push_back(xs[i]->parts[j].row(prime));
        sums[j].b.push_back(multipliers[i].row(prime));
      }
    }
    return product_sums(prime, sums);
  };
  return finish(parts, state);
}

}  // namespace cyclotome
