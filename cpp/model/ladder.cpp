#include "model/ladder.hpp"

#include <algorithm>

#include <list>

namespace cyclotome {

std::vector<u64> members(std::span<const u64> q, const PrimeSet& primes) {
  std::vector<u64> values;
  for (size_t i = 0; i < q.size(); ++i) {
    if (primes[i]) values.push_back(q[i]);
  }
  return values;
}

Ladder::Ladder(std::span<const u64> q, bool packed) {
  constexpr double kMinStep = 0.5;
  std::vector<double> logs;
  for (const u64 prime : q) logs.push_back(log2_of(prime));

  // Each subset of the first `swapped` primes, with each prefix of the others.
  const size_t swapped = packed ? std::min(kMaxSwapped, q.size()) : 0;
  std::list<Rung> sets;
  for (size_t subset = 0; subset < size_t{1} << swapped; ++subset) {
    Rung set{{}, 0, 0};
    for (size_t i = 0; i < q.size(); ++i) {
      if (i >= swapped || (subset >> i & 1) != 0) {
        set = {set.primes.set(i), set.count + 1, set.log_q + logs[i]};
      }
      if (i + 1 >= swapped && set.count > 0) sets.push_back(set);
    }
  }

  // Leaves out a set if a larger one has fewer primes, or as many and under kMinStep more bits.
  sets.sort([](const Rung& a, const Rung& b) { return a.log_q > b.log_q; });  // which is stable
  for (const Rung& set : sets) {
    if (rungs_.empty() || set.count < rungs_.back().count ||
        (set.count == rungs_.back().count && set.log_q < rungs_.back().log_q - kMinStep)) {
      rungs_.push_back(set);
    }
  }
  std::ranges::reverse(rungs_);
}

size_t Ladder::find(const PrimeSet& primes) const {
  const auto rung = std::ranges::find(rungs_, primes, &Rung::primes);
  return rung == rungs_.end() ? 0 : rung - rungs_.begin() + 1;
}

size_t Ladder::shorter(size_t rung) const {
  const size_t count = rungs_[rung - 1].count;
  while (rung > 0 && rungs_[rung - 1].count == count) --rung;
  return rung;
}

}  // namespace cyclotome
