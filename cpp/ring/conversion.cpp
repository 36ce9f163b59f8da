#include "ring/conversion.hpp"

#include <algorithm>

namespace cyclotome {

LazyParts extend(const LazyParts& parts, const Base& from, const Base& to, const Lifter& lifter) {
  // At a prime of both bases, the given rows are reused if that saves a transform or a pass.
  std::vector<LazyRows> rows(to.size());
  const auto keep_cheap_rows = [&](const Prime& prime) {
    LazyRows own = parts(prime);
    const std::optional<size_t> j = to.find(prime);
    if (j && std::ranges::all_of(own, &LazyRow::is_cheap)) rows[*j] = own;
    return own;
  };
  std::vector<Lift> lifts = lifter(keep_cheap_rows, from);
  const Base missing = to.where([&](size_t j) { return rows[j].empty(); });
  for (Lift& lift : lifts) {
    LazyRows converted = Lift(std::move(lift)).convert(missing);
    for (size_t j = 0; j < missing.size(); ++j) {
      rows[to.index(missing[j])].push_back(std::move(converted[j]));
    }
  }
  return take_once(to, std::move(rows));
}

// With N the multiplier times the primes gained and D the primes lost, round(N * x / D) is
// N * x / D - [N * x]_D / D. At a prime that is gained, the first term vanishes.
LazyParts rescale(LazyParts parts, const Base& from, const Base& to, i64 multiplier,
                  const Lifter& lifter) {
  const Base lost = from - to;
  const Base kept = from & to;
  const Ratio raising = Ratio((to - from).values(), {}) * multiplier;
  const Ratio lowering({}, lost.values());
  std::vector<LazyRows> remainders(to.size());
  if (lost.size() > 0) {
    for (Lift& lift : lifter(scale(parts, raising), lost)) {
      LazyRows converted = Lift(std::move(lift)).convert(to, lowering * -1);
      for (size_t j = 0; j < to.size(); ++j) remainders[j].push_back(std::move(converted[j]));
    }
  }
  if (kept.size() == 0) return take_once(to, std::move(remainders));
  LazyParts quotients = scale(std::move(parts), raising * lowering);
  if (kept.size() < to.size()) {
    // The kept primes go first, since they tell how many parts there are.
    std::vector<LazyRows> rows(to.size());
    for (size_t i = 0; i < kept.size(); ++i) rows[to.index(kept[i])] = quotients(kept[i]);
    const size_t count = rows[to.index(kept[0])].size();
    for (size_t j = 0; j < to.size(); ++j) rows[j].resize(count, LazyRow(to[j], to.n()));
    quotients = take_once(to, std::move(rows));
  }
  if (lost.size() == 0) return quotients;
  return add(std::move(quotients), take_once(to, std::move(remainders)));
}

}  // namespace cyclotome
