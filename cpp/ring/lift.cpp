#include "ring/lift.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "kernels/dispatch.hpp"
#include "ring/short_row.hpp"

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

std::vector<Lift> Lift::fast(const LazyParts& parts, const Base& base) {
  require(base.size() > 0, "a lift needs a prime");
  const std::vector<u64> moduli = base.values();
  const auto weighted = [&](size_t i) {
    const Modulus& q = base[i].modulus;
    const u64 weight = q.inverse(cofactors(moduli, q)[i]);
    LazyRows here = parts(base[i]);
    for (LazyRow& row : here) row *= weight;
    return compute(std::move(here), Form::kCoefficients);
  };
  std::vector<Lift> lifts;
  for (auto& rows : rows_by_part(base, weighted)) lifts.push_back(Lift(moduli, std::move(rows)));
  return lifts;
}

std::vector<Lift> Lift::exact(const LazyParts& parts, const Base& base) {
  std::vector<Lift> lifts = fast(parts, base);
  for (Lift& lift : lifts) lift.round_overflow();
  return lifts;
}

std::vector<Lift> Lift::montgomery(const LazyParts& parts, const Base& base, u64 m) {
  const Modulus modulus(m);
  std::vector<Lift> lifts = fast(scale(parts, Ratio({m}, {})), base);
  for (Lift& lift : lifts) {
    lift.match_overflow(modulus, RowSum(modulus, base.n()));
    lift.divisor_ = m;
  }
  return lifts;
}

std::vector<Lift> Lift::shenoy_kumaresan(const LazyParts& parts, const Base& base) {
  require(base.size() >= 2, "this lift needs a prime to spare");
  const Prime& spare = base[base.size() - 1];
  std::vector<Lift> lifts = fast(parts, base.slice(0, base.size() - 1));
  const std::vector<SharedRow> residues = compute(parts(spare), Form::kCoefficients);
  for (size_t i = 0; i < lifts.size(); ++i) {
    RowSum residue(spare.modulus, base.n());
    residue.add({residues[i], spare.value(), 1});
    lifts[i].match_overflow(spare.modulus, std::move(residue));
  }
  return lifts;
}

void Lift::match_overflow(const Modulus& modulus, RowSum residue) {
  residue *= modulus.negate(1);
  residue += modulo(modulus);
  residue *= Ratio({}, moduli_).modulo(modulus);
  Row overflow(residue.n(), rows_[0]->secrecy());
  Row negative(residue.n(), rows_[0]->secrecy());
  residue.write(overflow.data());
  const u64 last_positive = modulus.value() / 2;
  std::ranges::transform(overflow.words(), negative.data(),
                         [=](u64 v) { return (last_positive - v) >> 63; });
  overflow_ = {{share(std::move(overflow)), modulus.value(), 1},
               {share(std::move(negative)), 2, -static_cast<i64>(modulus.value())}};
}

void Lift::round_overflow() {
  std::vector<double> reciprocals;
  for (const u64 q : moduli_) reciprocals.push_back(1 / static_cast<double>(q));
  Row overflow(rows_[0]->size(), rows_[0]->secrecy());
  for_each_strip(overflow.size(), [&](size_t first, size_t size) {
    std::vector<const u64*> words;
    for (const SharedRow& row : rows_) words.push_back(row->data() + first);
    kernels::select(0, size).rounded_sum(overflow.data() + first, words.data(), reciprocals.data(),
                                         words.size(), size);
  });
  overflow_ = {{share(std::move(overflow)), rows_.size() + 1, 1}};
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
  overflow_ = {{share(std::move(overflow)), rows_.size() + 1, 1}};
}

std::vector<RowSum::Term> Lift::terms(const Modulus& modulus, u64 weight) const {
  const std::vector<u64> products = cofactors(moduli_, modulus);
  if (divisor_ != 1) weight = modulus.divide(weight, divisor_);
  std::vector<RowSum::Term> terms;
  terms.reserve(rows_.size() + overflow_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    terms.push_back({rows_[i], moduli_[i], modulus.multiply(products[i], weight)});
  }
  const u64 minus_q = modulus.multiply(modulus.negate(products.back()), weight);
  for (const auto& [row, limit, multiple] : overflow_) {
    terms.push_back({row, limit, modulus.multiply(minus_q, modulus.reduce_signed(multiple))});
  }
  return terms;
}

RowSum Lift::modulo(const Modulus& modulus) const {
  return {modulus, rows_[0]->size(), terms(modulus, 1)};
}

LazyRows Lift::convert(const Base& to, const Ratio& weight) const {
  LazyRows results;
  results.reserve(to.size());
  std::vector<const u64*> inputs;
  std::vector<std::vector<u64>> weights(to.size());
  std::vector<kernels::Output> outputs;
  u64 limit = 0;
  for (size_t j = 0; j < to.size(); ++j) {
    const Modulus& p = to[j].modulus;
    if (rows_.size() < kMinBatchPrimes || std::ranges::count(moduli_, p.value()) > 0) {
      results.push_back(weight * at(to[j]));
      continue;
    }
    inputs.clear();
    for (const RowSum::Term& term : terms(p, weight.modulo(p))) {
      inputs.push_back(term.row->data());
      weights[j].push_back(term.weight);
      limit = std::max(limit, term.limit);
    }
    const auto row = std::make_shared<Row>(to.n(), rows_[0]->secrecy());
    outputs.push_back({row->data(), weights[j].data(), kernels::divisor(p)});
    results.emplace_back(to[j], row, Form::kCoefficients);
    limit = std::max(limit, p.value());
  }
  if (outputs.empty()) return results;
  for_each_strip(to.n(), [&](size_t first, size_t size) {
    std::vector<const u64*> from = inputs;
    std::vector<kernels::Output> into = outputs;
    for (const u64*& row : from) row += first;
    for (kernels::Output& output : into) output.row += first;
    kernels::select(limit, size)
        .weighted_sums(into.data(), into.size(), from.data(), from.size(), size);
  });
  return results;
}

RowAt evaluations(Lift lift) {
  return [lift = std::move(lift)](const Prime& prime) {
    return short_evaluations(lift.modulo(prime.modulus), prime);
  };
}

LazyParts lazy(Lift lift) {
  return [lift = std::move(lift)](const Prime& prime) { return LazyRows{lift.at(prime)}; };
}

}  // namespace cyclotome
