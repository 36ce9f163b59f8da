#include "ring/lift.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome {
namespace {

// Q/q_i for each i, and last Q.
std::vector<u64> cofactors(std::span<const u64> moduli, const Modulus& modulus) {
  std::vector<u64> products(moduli.size() + 1, 1);
  for (size_t i = 0; i < moduli.size(); ++i) {
    products[i + 1] = modulus.multiply(products[i], moduli[i]);
  }
  u64 later = 1;
  for (size_t i = moduli.size(); i-- > 0;) {
    products[i] = modulus.multiply(products[i], later);
    later = modulus.multiply(later, moduli[i]);
  }
  return products;
}

}  // namespace

std::vector<Lift> Lift::of(const LazyParts& parts, const Base& base, Precision precision) {
  require(base.size() > 0, "a lift needs a prime");
  const std::vector<u64> moduli = base.values();
  std::vector<std::vector<SharedRow>> rows;
  for (size_t i = 0; i < base.size(); ++i) {
    const Modulus& q = base[i].modulus;
    const u64 weight = q.inverse(cofactors(moduli, q)[i]);
    LazyRows here = parts(base[i]);
    for (LazyRow& row : here) row *= weight;
    const std::vector<SharedRow> computed = compute(std::move(here), Form::kCoefficients);
    rows.resize(computed.size());
    for (size_t part = 0; part < rows.size(); ++part) rows[part].push_back(computed[part]);
  }
  std::vector<Lift> lifts;
  lifts.reserve(rows.size());
  for (auto& part : rows) lifts.push_back(Lift(moduli, std::move(part), precision));
  return lifts;
}

Lift::Lift(std::vector<u64> moduli, std::vector<SharedRow> rows, Precision precision)
    : moduli_(std::move(moduli)), rows_(std::move(rows)) {
  if (precision == Precision::kApproximate) return;
  std::vector<const u64*> words(rows_.size());
  std::vector<double> reciprocals(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    words[i] = rows_[i]->data();
    reciprocals[i] = 1 / static_cast<double>(moduli_[i]);
  }
  const size_t n = rows_[0]->size();
  Row overflow(n, rows_[0]->secrecy());
  kernels::select(0, n).rounded_sum(overflow.data(), words.data(), reciprocals.data(), words.size(),
                                    n);
  overflow_ = share(std::move(overflow));
}

Lift::Lift(const Row& integers, u64 limit) : moduli_{limit} {
  const size_t n = integers.size();
  Row residues(n, integers.secrecy());
  Row overflow(n, integers.secrecy());
  for (size_t i = 0; i < n; ++i) {
    const u64 negative = integers[i] >> 63;
    overflow[i] = negative;
    residues[i] = integers[i] + (limit & (0 - negative));
  }
  rows_.push_back(share(std::move(residues)));
  overflow_ = share(std::move(overflow));
}

std::vector<RowSum::Term> Lift::terms(const Modulus& modulus, u64 weight) const {
  const std::vector<u64> products = cofactors(moduli_, modulus);
  std::vector<RowSum::Term> terms;
  for (size_t i = 0; i < rows_.size(); ++i) {
    terms.push_back({rows_[i], moduli_[i], modulus.multiply(products[i], weight)});
  }
  if (overflow_) {
    const u64 minus_q = modulus.negate(products.back());
    terms.push_back({overflow_, rows_.size() + 1, modulus.multiply(minus_q, weight)});
  }
  return terms;
}

RowSum Lift::modulo(const Modulus& modulus) const {
  RowSum sum(modulus, rows_[0]->size());
  for (RowSum::Term& term : terms(modulus, 1)) sum.add(std::move(term));
  return sum;
}

LazyRows Lift::spread(const Base& to, const Ratio& weight) const {
  constexpr size_t kLeastLong = 4;
  LazyRows results;
  std::vector<const u64*> inputs;
  std::vector<std::vector<u64>> weights(to.size());
  std::vector<kernels::Output> outputs;
  u64 limit = std::ranges::max(moduli_);
  for (size_t j = 0; j < to.size(); ++j) {
    const Modulus& p = to[j].modulus;
    if (rows_.size() < kLeastLong || std::ranges::count(moduli_, p.value()) > 0) {
      results.push_back(weight * at(to[j]));
      continue;
    }
    inputs.clear();
    for (const RowSum::Term& term : terms(p, weight.modulo(p))) {
      inputs.push_back(term.row->data());
      weights[j].push_back(term.weight);
    }
    const auto row = std::make_shared<Row>(to.n(), rows_[0]->secrecy());
    outputs.push_back({row->data(), weights[j].data(), kernels::divisor(p)});
    results.emplace_back(to[j], row, Form::kCoefficients);
    limit = std::max(limit, p.value());
  }
  kernels::select(limit, to.n())
      .weighted_sums(outputs.data(), outputs.size(), inputs.data(), inputs.size(), to.n());
  return results;
}

LazyParts extend(const LazyParts& parts, const Base& from, const Base& to, Precision precision) {
  // At the primes that they already have, rows that come ready save a transform or a pass.
  std::vector<LazyRows> rows(to.size());
  const auto noting = [&](const Prime& prime) {
    LazyRows own = parts(prime);
    const std::optional<size_t> j = to.find(prime);
    if (j && std::ranges::all_of(own, &LazyRow::is_ready)) rows[*j] = own;
    return own;
  };
  std::vector<Lift> lifts = Lift::of(noting, from, precision);
  const Base missing = to.where([&](size_t j) { return rows[j].empty(); });
  for (Lift& lift : lifts) {
    LazyRows spread = Lift(std::move(lift)).spread(missing);
    for (size_t j = 0; j < missing.size(); ++j) {
      rows[to.index(missing[j])].push_back(std::move(spread[j]));
    }
  }
  return hand_out(to, std::move(rows));
}

// With N the multiplier times the primes gained and D the primes lost, round(N * x / D) is
// N * x / D - [N * x]_D / D. At a prime that is gained, the first term vanishes.
LazyParts rescale(LazyParts parts, const Base& from, const Base& to, i64 multiplier) {
  const Base lost = from - to;
  const Base kept = from & to;
  const Ratio raising = Ratio((to - from).values(), {}) * multiplier;
  const Ratio lowering({}, lost.values());
  std::vector<LazyRows> remainders(to.size());
  if (lost.size() > 0) {
    for (Lift& lift : Lift::of(scale(parts, raising), lost)) {
      LazyRows spread = Lift(std::move(lift)).spread(to, lowering * -1);
      for (size_t j = 0; j < to.size(); ++j) remainders[j].push_back(std::move(spread[j]));
    }
  }
  if (kept.size() == 0) return hand_out(to, std::move(remainders));
  LazyParts quotients = scale(std::move(parts), raising * lowering);
  if (kept.size() < to.size()) {
    // The kept primes are asked first, to learn how many parts vanish at the others.
    std::vector<LazyRows> rows(to.size());
    for (size_t i = 0; i < kept.size(); ++i) rows[to.index(kept[i])] = quotients(kept[i]);
    const size_t count = rows[to.index(kept[0])].size();
    for (size_t j = 0; j < to.size(); ++j) rows[j].resize(count, LazyRow(to[j], to.n()));
    quotients = hand_out(to, std::move(rows));
  }
  if (lost.size() == 0) return quotients;
  return add(std::move(quotients), hand_out(to, std::move(remainders)));
}

}  // namespace cyclotome
