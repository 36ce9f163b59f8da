#include "model/digits.hpp"

#include <cmath>

namespace cyclotome {

std::vector<size_t> digit_counts(size_t k) {
  std::vector<size_t> counts;
  for (size_t size = k; size > 0; --size) {
    const size_t count = (k + size - 1) / size;
    if (counts.empty() || count > counts.back()) counts.push_back(count);
  }
  return counts;
}

GadgetDigits::GadgetDigits(std::span<const u64> q, const KeyPlan& plan)
    : log_radix_(std::log2(std::exp2(2 * plan.shape.base_bits) + 2) / 2),
      log_p_(log2_product(plan.special)) {
  for (const auto run : rlwe::split_evenly(q.first(plan.reach), plan.shape.digits)) {
    for (const u64 prime : run) logs_.push_back(log2_of(prime));
    shapes_.emplace_back(run.size(), rlwe::piece_count(run[0], plan.shape.base_bits));
  }
}

std::vector<GadgetDigits::Group> GadgetDigits::groups(const PrimeSet& primes) const {
  std::vector<Group> groups;
  size_t i = 0;
  for (const auto& [size, pieces] : shapes_) {
    Group group{0, pieces, 0};
    for (const size_t end = i + size; i < end; ++i) {
      if (!primes[i]) continue;
      ++group.primes;
      group.log_piece += pieces > 1 ? log_radix_ : logs_[i];
    }
    if (group.primes > 0) groups.push_back(group);
  }
  return groups;
}

std::vector<double> GadgetDigits::log_digits(const PrimeSet& primes) const {
  std::vector<double> logs;
  for (const Group& group : groups(primes)) logs.insert(logs.end(), group.pieces, group.log_piece);
  return logs;
}

}  // namespace cyclotome
