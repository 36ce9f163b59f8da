#include "scheme/cost.hpp"

#include <algorithm>
#include <utility>

namespace cyclotome {

// benchmarks/choices.py checks the weights.
u64 Work::cost(const RingShape& ring) const {
  constexpr size_t kKeyRow = 4;
  return ring.n * ((ring.transform_cost * transforms) + multiplications + (kKeyRow * key_rows));
}

SwitchCosts::SwitchCosts(const Parameters& parameters, const KeyPlan& plan)
    : ring_(parameters.ring),
      digits_(parameters.chain.q, plan),
      special_(plan.special.size()),
      key_digits_(plan.shape.key_digits) {
  if (key_digits_ == 0) return;
  std::vector<u64> all = parameters.chain.q;
  all.resize(plan.reach);
  exact_ =
      rlwe::exact_prime_count(rlwe::exact_bits(parameters.ring, all, plan.special, plan.shape));
  all.insert(all.end(), plan.special.begin(), plan.special.end());
  size_t first = 0;
  for (const auto run : rlwe::runs(all, key_digits_)) {
    if (first + run.size() <= plan.reach) key_groups_.push_back(prefix(run.size()) << first);
    first += run.size();
  }
}

// With P and no radix, that is MG's (digits + 2) * (k + s) transforms, and their Table 4.
Work SwitchCosts::work(const PrimeSet& primes) const {
  const size_t k = primes.count();
  const size_t s = special_;
  const size_t sums = 2 * (key_digits_ - std::ranges::count_if(key_groups_, [&](const auto& group) {
                             return (group & primes).none();
                           }));
  Work work{.transforms = k};
  for (const auto& [size, pieces, _] : digits_.groups(primes)) {
    // A whole digit comes with its rows at its own primes.
    const size_t targets = exact_ > 0 ? exact_ : k + s - (pieces == 1 ? size : 0);
    work.transforms += pieces * targets;
    work.multiplications += pieces * targets * (size == 1 ? 1 : size + 1);
    work.key_rows += pieces * (exact_ > 0 ? sums * exact_ : 2 * (k + s));
  }
  if (exact_ > 0) {
    work.transforms += (sums * exact_) + (2 * k);
    work.multiplications += 2 * (k + s) * (exact_ + 1);
  } else if (s > 0) {
    work.transforms += 2 * (k + s);
  }
  work.multiplications += 2 * k * (s + 3);
  return work;
}

Work product_work(Scheme scheme, size_t k) {
  if (scheme == Scheme::kBgv) return {.multiplications = 7 * k};
  return {.transforms = 14 * k, .multiplications = (9 * k * (k + 1)) + (16 * k)};
}

Work drop_work(const PrimeSet& from, const PrimeSet& to) {
  if (from == to) return {};
  return {.transforms = 2 * (from | to).count(),
          .multiplications = 2 * to.count() * ((from & ~to).count() + 3)};
}

std::span<const size_t> working_rungs(const Parameters& parameters) {
  const std::span levels = parameters.chain.levels;
  const auto depth = static_cast<size_t>(parameters.options.depth.value_or(1));
  return levels.first(std::clamp<size_t>(depth, 1, levels.size()));
}

u64 circuit_cost(const Parameters& parameters, const Ladder& ladder) {
  const SwitchCosts switches(parameters, parameters.keys[0]);
  const RingShape& ring = parameters.ring;
  u64 cost = 0;
  size_t above = ladder.top();
  for (const size_t rung : working_rungs(parameters)) {
    const PrimeSet& primes = ladder.primes(rung);
    cost += (2 * drop_work(ladder.primes(std::exchange(above, rung)), primes).cost(ring)) +
            product_work(parameters.options.scheme, primes.count()).cost(ring) +
            (2 * switches.cost(primes));
  }
  return cost;
}

// A context has some 30 keys, so those of up to 24 MiB fit in a gigabyte and count as nothing. At 2
// for each further byte at each level, keys of a quarter the size are worth some 40% more time.
u64 key_size_cost(const Parameters& parameters) {
  constexpr u64 kFreeBytes = u64{24} << 20;
  constexpr u64 kByteCost = 2;
  const KeyPlan& plan = parameters.keys[0];
  const size_t rows = SwitchCosts(parameters, plan).work(prefix(plan.reach)).key_rows;
  const u64 bytes = rows * parameters.ring.n * sizeof(u64);
  return kByteCost * (std::max(bytes, kFreeBytes) - kFreeBytes) * working_rungs(parameters).size();
}

}  // namespace cyclotome
