#include "rlwe/operations.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/errors.hpp"

namespace cyclotome::rlwe {
namespace {

// Of a long sum of products. Memory delivers a dozen rows side by side at full speed, and twice as
// many at under half of that.
constexpr size_t kTermsInPass = 4;

}  // namespace

LazyParts weighted_sum(Terms xs, Weights weights) {
  return [xs = std::move(xs), weights = std::move(weights)](const Prime& prime) {
    const std::vector<i64> here = weights(prime.modulus);
    LazyRows rows;
    for (size_t i = 0; i < xs.size(); ++i) {
      if (rows.size() < xs[i].size()) rows.resize(xs[i].size(), {prime, xs[i][0].base().n()});
      for (size_t j = 0; j < xs[i].size(); ++j) rows[j] += here[i] * xs[i][j].at(prime);
    }
    return rows;
  };
}

LazyParts sum_of_products(Terms xs, std::vector<RowAt> multipliers) {
  return [xs = std::move(xs), multipliers = std::move(multipliers)](const Prime& prime) {
    std::vector<Products> sums(xs[0].size());
    for (size_t i = 0; i < xs.size(); ++i) {
      if (i > 0 && i % kTermsInPass == 0 && i + 1 < xs.size()) add_up(prime, sums);
      const SharedRow multiplier = multipliers[i](prime);
      for (size_t j = 0; j < sums.size(); ++j) {
        sums[j].a.push_back(xs[i][j].row(prime));
        sums[j].b.push_back(multiplier);
      }
    }
    return product_sums(prime, sums);
  };
}

LazyParts multiply(LazyParts x, RowAt multiplier) {
  return [x = std::move(x), multiplier = std::move(multiplier)](const Prime& prime) {
    LazyRows rows = x(prime);
    const SharedRow factor = multiplier(prime);
    for (LazyRow& row : rows) row = product(prime, row.compute(), factor);
    return rows;
  };
}

LazyParts tensor(LazyParts a, LazyParts b, std::vector<Poly> sum) {
  return [a = std::move(a), b = std::move(b), sum = std::move(sum)](const Prime& prime) {
    LazyRows both = a(prime);
    if (b) std::ranges::move(b(prime), std::back_inserter(both));
    const std::vector<SharedRow> rows = compute(std::move(both), Form::kEvaluations, true);
    const auto x = std::span(rows).first(2);
    const auto y = std::span(rows).last(2);
    const auto addend = [&](size_t part) { return sum.empty() ? nullptr : sum[part].row(prime); };
    return product_sums(prime, {{{x[0]}, {y[0]}, addend(0)},
                                {{x[0], x[1]}, {y[1], y[0]}, addend(1)},
                                {{x[1]}, {y[1]}, addend(2)}});
  };
}

LazyParts tensor_sum(const Terms& a, const Terms& b, const Tick& tick) {
  LazyParts sum;
  for (size_t first = 0; first < a.size(); first += kTermsInPass) {
    std::vector<Poly> earlier;
    if (sum) earlier = compute(std::exchange(sum, nullptr), a[0][0].base());
    std::vector<std::pair<std::span<const Poly>, std::span<const Poly>>> pairs;
    for (size_t i = first; i < std::min(first + kTermsInPass, a.size()); ++i) {
      pairs.emplace_back(a[i], b[i]);
      if (tick) tick();
    }
    sum = [pairs = std::move(pairs), earlier = std::move(earlier)](const Prime& prime) {
      std::vector<Products> parts(3);
      for (size_t k = 0; k < earlier.size(); ++k) parts[k].addend = earlier[k].row(prime);
      for (const auto& [x, y] : pairs) {
        for (const auto& [i, j] : {std::pair(0, 0), {0, 1}, {1, 0}, {1, 1}}) {
          parts[i + j].a.push_back(x[i].row(prime));
          parts[i + j].b.push_back(y[j].row(prime));
        }
      }
      return product_sums(prime, parts);
    };
  }
  return sum;
}

LazyParts rescale_to_integers(std::span<const Poly> parts, u64 modulus) {
  const Prime& q = parts[0].base()[0];
  std::vector<Lift> lifts;
  for (const Poly& x : parts) {
    Row row(x.base().n());
    std::ranges::transform(x.row(q)->words(), row.data(), [&, to = Modulus(modulus)](u64 word) {
      const auto quotient =
          static_cast<u64>(((u128{word} * modulus) + (q.value() / 2)) / q.value());
      return static_cast<u64>(to.centre(to.reduce(quotient)));
    });
    lifts.emplace_back(row, modulus);
  }
  return [lifts = std::move(lifts)](const Prime& prime) {
    LazyRows rows;
    for (const Lift& lift : lifts) rows.push_back(lift.at(prime));
    return rows;
  };
}

LazyParts relinearize(const Gadget& gadget, const SwitchingKey& key, LazyParts parts,
                      const Base& from, const Base& to, i64 multiplier) {
  // The decomposition evaluates `parts` to get c2. The rows of c0 and c1 are kept here for later.
  std::vector<LazyRows> waiting(from.size());
  const auto last = [&](const Prime& prime) {
    LazyRows& rows = waiting[from.index(prime)] = parts(prime);
    require(rows.size() == 3, "relinearization takes three parts");
    LazyRows taken = {std::move(rows.back())};
    rows.pop_back();
    return taken;
  };
  Decomposition digits = gadget.decompose(last, from);
  parts = nullptr;
  return gadget.scale_down(gadget.inner_product(std::move(digits), key),
                           take_once(from, std::move(waiting)), from, to, multiplier);
}

Decomposition decompose_second_part(const Gadget& gadget, std::span<const Poly> parts,
                                    bool hoists) {
  require(parts.size() == 2, "a change of secret takes two parts");
  Decomposition digits = gadget.decompose(lazy({parts[1]}), parts[1].base());
  return hoists ? gadget.hoist(std::move(digits)) : digits;
}

std::vector<Poly> switch_key(const Gadget& gadget, const SwitchingKey& key,
                             std::span<const Poly> parts, Form form) {
  const Decomposition digits = decompose_second_part(gadget, parts, false);
  const Base& base = digits.base;
  LazyParts switched = gadget.inner_product(digits, key, parts.data());
  return compute(gadget.scale_down(std::move(switched), nullptr, base, base), base, form);
}

std::vector<std::vector<Poly>> automorphisms(const Gadget& gadget,
                                             std::span<const AutomorphismKey* const> keys,
                                             std::span<const Poly> parts, const Tick& tick) {
  const Decomposition digits = decompose_second_part(gadget, parts, keys.size() > 1);
  const Base& base = digits.base;
  std::vector<std::vector<Poly>> images;
  for (const AutomorphismKey* key : keys) {
    LazyParts switched = gadget.inner_product(digits, key->key, parts.data());
    LazyParts image =
        permute(gadget.scale_down(std::move(switched), nullptr, base, base), key->sources);
    images.push_back(compute(image, base));
    if (tick) tick();
  }
  return images;
}

}  // namespace cyclotome::rlwe
