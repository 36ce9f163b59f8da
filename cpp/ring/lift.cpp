#include "ring/lift.hpp"

#include <algorithm>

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
    rows.resize(here.size());
    for (size_t part = 0; part < here.size(); ++part) {
      LazyRow row = std::move(here[part]);  // so that its terms go as soon as it is computed
      rows[part].push_back((row *= weight).compute(Form::kCoefficients));
    }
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

RowSum Lift::modulo(const Modulus& modulus) const {
  const std::vector<u64> weights = cofactors(moduli_, modulus);
  RowSum sum(modulus, rows_[0]->size());
  for (size_t i = 0; i < rows_.size(); ++i) sum.add({rows_[i], moduli_[i], weights[i]});
  if (overflow_) sum.add({overflow_, rows_.size() + 1, modulus.negate(weights.back())});
  return sum;
}

LazyParts extend(const LazyParts& parts, const Base& base, Precision precision) {
  // At the base's own primes, rows that come as evaluations save a transform.
  std::vector<LazyRows> own(base.size());
  const auto noting = [&](const Prime& prime) {
    LazyRows rows = parts(prime);
    if (std::ranges::all_of(rows, &LazyRow::is_evaluated)) own[base.index(prime)] = rows;
    return rows;
  };
  std::vector<Lift> lifts = Lift::of(noting, base, precision);
  return [base, own = std::move(own), lifts = std::move(lifts)](const Prime& prime) {
    if (const auto i = base.find(prime); i && !own[*i].empty()) return own[*i];
    LazyRows rows;
    for (const Lift& lift : lifts) rows.push_back(lift.at(prime));
    return rows;
  };
}

// With N the multiplier times the primes gained and D the primes lost, round(N * x / D) is
// (N * x - [N * x]_D) / D. At a prime that is gained, N * x vanishes.
LazyParts rescale(LazyParts parts, const Base& from, const Base& to, i64 multiplier) {
  const Base lost = from - to;
  const Base kept = from & to;
  const Ratio raising = Ratio((to - from).values(), {}) * multiplier;
  LazyParts raised = scale(std::move(parts), raising);
  std::vector<Lift> remainders;
  if (lost.size() > 0) remainders = Lift::of(raised, lost);
  if (kept.size() == 0) raised = nullptr;  // and with it the rows that it holds

  auto difference = [raised = std::move(raised), remainders = std::move(remainders),
                     kept](const Prime& prime) {
    // With nothing lost, a prime that is gained learns the number of parts from one that is kept.
    const bool own = kept.find(prime).has_value();
    const size_t count = own || !remainders.empty() ? remainders.size() : raised(kept[0]).size();
    LazyRows rows = own ? raised(prime) : LazyRows(count, LazyRow(prime, kept.n()));
    for (size_t i = 0; i < remainders.size(); ++i) {
      rows[i] = std::move(rows[i]) - remainders[i].at(prime);
    }
    return rows;
  };
  return scale(std::move(difference), Ratio({}, lost.values()));
}

}  // namespace cyclotome
