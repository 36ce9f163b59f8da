#include "ckks/backends/residues.hpp"

#include <algorithm>
#include <utility>

#include "ckks/encoding/scalar.hpp"
#include "rlwe/matrix_product.hpp"
#include "scheme/keyed_maps.hpp"

namespace cyclotome::ckks {
namespace {

rlwe::Terms parts_of(Residues::Operands xs) {
  rlwe::Terms terms;
  for (const Ciphertext* x : xs) terms.emplace_back(x->parts);
  return terms;
}

// A sum of terms times reals, each of which is rounded at its scale.
class ScaledSum {
 public:
  void add(std::span<const Poly> parts, double value, DoubleDouble scale) {
    terms_.push_back(parts);
    weights_.emplace_back(value, scale);
  }
  bool empty() const { return terms_.empty(); }

  LazyParts parts() const {
    return rlwe::weighted_sum(terms_, [weights = weights_](const Modulus& q) {
      std::vector<i64> residues;
      for (const ScaledInteger& weight : weights) residues.push_back(q.centre(weight.modulo(q)));
      return residues;
    });
  }

 private:
  rlwe::Terms terms_;
  std::vector<ScaledInteger> weights_;
};

}  // namespace

const State& Residues::state_of(const Ciphertext* x) const {
  check_key_id(*x, *tables_.key_id());
  return x->state;
}

LazyParts Residues::encrypt_zero(const Base& base, size_t flood_width) const {
  Stream stream = tables_.entropy().stream();
  LazyParts zero =
      context_.keys->public_key().encrypt_zero(base | tables_.p().slice(0, 1), base, stream);
  if (flood_width == 0) return zero;
  return add(std::move(zero), rlwe::sample_flood(base.n(), flood_width, stream));
}

Ciphertext Residues::encrypt(const Plaintext& message, const State& result) const {
  return tables_.finish(
      add(encrypt_zero(tables_.base(result), 0), message.message(model().scale(result.stage))),
      result);
}

Ciphertext Residues::add_zero(const Ciphertext& x, size_t flood_width, const State& result) const {
  return tables_.finish(add(lazy({x.parts[0], x.parts[1]}), encrypt_zero(x.base(), flood_width)),
                        result);
}

Ciphertext Residues::add_plain(const Ciphertext& x, const Plaintext& plaintext, bool subtract,
                               const State& result) const {
  const Poly addend = plaintext.poly(model().scale(result.stage), x.base());
  return tables_.finish(add(lazy(x.parts), scale(lazy({addend}), subtract ? -1 : 1)), result);
}

Ciphertext Residues::add_scalar(const Ciphertext& x, Scalar scalar, const State& result) const {
  const DoubleDouble at = model().scale(result.stage);
  std::optional<Poly> unit;
  ScaledSum sum;
  sum.add(x.parts, 1, 1);
  sum.add({&tables_.one(), 1}, scalar.real(), at);
  if (scalar.imag() != 0)
    sum.add({&unit.emplace(tables_.imaginary_unit().poly(1, x.base())), 1}, scalar.imag(), at);
  return tables_.finish(sum.parts(), result);
}

// Each row of the result takes at most one transform, however many groups there are.
Ciphertext Residues::sum(Operands xs, std::span<const Scalar> scalars, const SumPlan& plan) const {
  const Base to = tables_.base(plan.result);
  LazyParts total;
  for (const auto& [primes, terms] : plan.groups) {
    ScaledSum real;
    ScaledSum imaginary;
    for (const auto& [i, at] : terms) {
      real.add(xs[i]->parts, scalars[i].real(), at);
      if (scalars[i].imag() != 0) imaginary.add(xs[i]->parts, scalars[i].imag(), at);
    }
    const Base from = tables_.base(primes);
    LazyParts group = real.parts();
    if (!imaginary.empty()) {
      group = add(std::move(group),
                  rlwe::multiply(imaginary.parts(), tables_.imaginary_unit().multiplier(1, from)));
    }
    if (primes != model().primes(plan.result)) group = rescale(std::move(group), from, to);
    total = total ? add(std::move(total), std::move(group)) : std::move(group);
  }
  return tables_.finish(total, plan.result);
}

std::vector<Ciphertext> Residues::matrix_product(Operands xs, std::span<const double> matrix,
                                                 DoubleDouble scale, std::span<const State> results,
                                                 const Tick& tick) const {
  const auto weights = [&](const Modulus& q) {
    std::vector<i64> residues(matrix.size());
    std::ranges::transform(matrix, residues.begin(), [&](double value) {
      return q.centre(ScaledInteger(value, scale).modulo(q));
    });
    return residues;
  };
  std::vector<Ciphertext> sums;
  for (auto& parts : rlwe::weighted_sums(parts_of(xs), results.size(), weights, tick)) {
    sums.push_back({std::move(parts), results[sums.size()], tables_.key_id()});
  }
  return sums;
}

Ciphertext Residues::plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts,
                               const State& result) const {
  std::vector<RowAt> multipliers;
  for (const Plaintext* plaintext : plaintexts) {
    multipliers.push_back(
        plaintext->multiplier(model().level(result.stage).plain_scale, xs[0]->base()));
  }
  return tables_.finish(rlwe::sum_of_products(parts_of(xs), std::move(multipliers)), result);
}

Ciphertext Residues::relinearize(LazyParts parts, size_t stage, const State& result) const {
  const rlwe::Gadget gadget = gadget_at(stage);
  const Base from = tables_.base(model().level(stage).primes);
  return tables_.finish(rlwe::relinearize(gadget, keys().relinearization, std::move(parts), from,
                                          tables_.base(result)),
                        result);
}

Ciphertext Residues::products(Operands a, Operands b, const State& result, const Tick& tick) const {
  LazyParts sum = rlwe::tensor_sum(parts_of(a), parts_of(b), tick);
  if (result.parts == 3) return tables_.finish(sum, result);
  return relinearize(std::move(sum), a[0]->state.stage + 1, result);
}

Ciphertext Residues::round(const Ciphertext& x, const State& result) const {
  if (x.state.parts == 3) return relinearize(lazy(x.parts), x.state.stage, result);
  return tables_.finish(rescale(lazy(x.parts), x.base(), tables_.base(result)), result);
}

std::vector<Ciphertext> Residues::automorphisms(const Ciphertext& x, std::span<const u64> exponents,
                                                const State& result, const Tick& tick) const {
  std::vector<const rlwe::AutomorphismKey*> chosen;
  for (const u64 k : exponents) chosen.push_back(&keys().automorphism(k));
  std::vector<Ciphertext> images;
  for (auto& parts : rlwe::automorphisms(gadget_at(result.stage), chosen, x.parts, tick)) {
    images.push_back({std::move(parts), result, tables_.key_id()});
  }
  return images;
}

std::vector<Ciphertext> Residues::linear_maps(Operands xs, const LinearMaps& maps,
                                              std::span<const State> results,
                                              const Tick& tick) const {
  const size_t stage = xs[0]->state.stage;
  const KeyedMaps<Plaintext> keyed(maps, keys(), model().key_switch(stage).special, parts_of(xs),
                                   tick);
  const auto encode = [&](const Plaintext& plaintext, const Base& base) {
    return plaintext.multiplier(model().level(stage).plain_scale, base);
  };
  std::vector<Ciphertext> images;
  for (const State& result : results) {
    images.push_back(
        {keyed.apply(images.size(), encode, tables_.base(result)), result, tables_.key_id()});
  }
  return images;
}

}  // namespace cyclotome::ckks
