#include "model/cost.hpp"

#include <algorithm>

namespace cyclotome {

// benchmarks/speed/choices.py checks the weights.
u64 Work::cost(const RingShape& ring) const {
  constexpr size_t kKeyRow = 4;
  return ring.n * ((ring.transform_cost * transforms) + multiplications + (kKeyRow * key_rows));
}

SwitchCosts::SwitchCosts(const RlweParameters& parameters, const KeyPlan& plan)
    : ring_(parameters.ring),
      digits_(parameters.chain.q, plan),
      special_(plan.special.size()),
      key_digits_(plan.shape.key_digits) {
  if (key_digits_ == 0) return;
  const auto q = std::span(parameters.chain.q).first(plan.reach);
  exact_ = fast_prime_count(rlwe::exact_bits(parameters.ring, q, plan.special, plan.shape));
  const std::vector<u64> all = joined(q, plan.special);
  size_t first = 0;
  for (const auto run : rlwe::split_evenly(all, key_digits_)) {
    if (first + run.size() <= plan.reach) key_groups_.push_back(prefix(run.size()) << first);
    first += run.size();
  }
}

// For k ciphertext and s special primes, hybrid key switching takes (digits + 2) * (k + s)
// transforms, as in MG. See also their Table 4.
Work SwitchCosts::work(const PrimeSet& primes, size_t special) const {
  const size_t k = primes.count();
  const size_t s = special;
  const size_t sums = 2 * (key_digits_ - std::ranges::count_if(key_groups_, [&](const auto& group) {
                             return (group & primes).none();
                           }));
  Work work{.transforms = k};
  for (const auto& [size, pieces, _] : digits_.groups(primes)) {
    // A digit without a radix needs no transform at its own primes.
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

Work drop_work(const PrimeSet& from, const PrimeSet& to) {
  if (from == to) return {};
  return {.transforms = 2 * (from | to).count(),
          .multiplications = 2 * to.count() * ((from & ~to).count() + 3)};
}

Work merged_drop_work(const PrimeSet& from, const PrimeSet& to) {
  return {.transforms = 2 * (to & ~from).count(),
          .multiplications = 2 * to.count() * (from & ~to).count()};
}

// A ring that barely holds Q has little room for P, so it needs many digits, and large keys.
// A context has about 30 keys, so keys of up to 24 MiB fit in a gigabyte, and are free. At a cost
// of 2 for each further byte, keys of a quarter the size are worth about 40% more time.
Rank rank_parameters(const RlweParameters& parameters, u64 cost, size_t levels) {
  constexpr size_t kMaxDigits = 16;
  constexpr u64 kFreeBytes = u64{24} << 20;
  constexpr u64 kByteCost = 2;
  const KeyPlan& plan = parameters.keys[0];
  const size_t rows = SwitchCosts(parameters, plan).work(prefix(plan.reach)).key_rows;
  const u64 bytes = rows * parameters.ring.n * sizeof(u64);
  return {GadgetDigits(parameters.chain.q, plan).log_digits().size() > kMaxDigits,
          cost + (levels * kByteCost * (std::max(bytes, kFreeBytes) - kFreeBytes))};
}

std::optional<KeyPlan> plan_second_keys(const RlweParameters& parameters,
                                        std::span<const size_t> rungs, const Norm& norm) {
  constexpr size_t kMaxReaches = 16;
  const std::vector<u64>& q = parameters.chain.q;
  const Ladder ladder(q, parameters.chain.packed);
  const auto noise = [&](const KeyPlan& plan) {
    const GadgetDigits digits(q, plan);
    return norm.key_switch(digits.log_digits(), digits.log_p());
  };
  const SwitchCosts first(parameters, parameters.keys[0]);
  const auto total_cost = [&](const KeyPlan& plan) {
    const SwitchCosts second(parameters, plan);
    u64 cost = 0;
    for (const size_t rung : rungs) {
      const PrimeSet& primes = ladder.primes(rung);
      cost += std::min(first.cost(primes), second.cost(primes));
    }
    return cost;
  };

  const double max_noise = noise(parameters.keys[0]);
  u64 min_cost = total_cost(parameters.keys[0]);
  std::optional<KeyPlan> best;
  const size_t step = ((q.size() - 1) / kMaxReaches) + 1;
  for (size_t reach = step; reach < q.size(); reach += step) {
    // Fewer digits need more special primes, so start from the most digits and only add primes.
    KeyPlan plan{reach, parameters.p(), {}};
    size_t borrowed = reach;
    std::vector<size_t> counts = digit_counts(reach);
    std::ranges::reverse(counts);
    for (const size_t digits : counts) {
      plan.shape.digits = digits;
      while (noise(plan) > max_noise && borrowed < q.size()) plan.special.push_back(q[borrowed++]);
      if (noise(plan) > max_noise) break;
      if (const u64 cost = total_cost(plan); cost < min_cost) {
        std::tie(min_cost, best) = std::pair(cost, plan);
      }
    }
  }
  return best;
}

}  // namespace cyclotome
