// The worst circuit on a packed ladder: mostly large primes, and a few smaller ones that are
// swapped in and out (MG, section 3.7).
#include <algorithm>
#include <bit>
#include <cmath>

#include "arith/big.hpp"
#include "scheme/sizing.hpp"

namespace cyclotome {
namespace {

// The small primes fall short of the large ones by 1/2, 1/4, 1/8 and 1/16 of their size. Their
// subsets then reach any modulus to within 1/16 of a prime, at a price of less than one row.
std::vector<u64> packed_primes(double bits, size_t small, PrimeSupply& supply) {
  const auto shortfall = [](size_t count) { return 1 - std::exp2(-static_cast<double>(count)); };
  small = std::min(small, static_cast<size_t>(bits / kFastPrimeLog2));
  const double count = std::ceil((bits / kFastPrimeLog2) + shortfall(small));
  const double large = bits / (count - shortfall(small));
  std::vector<u64> q;
  for (size_t i = 1; i <= small; ++i) {
    q.push_back(supply.take_at_least(static_cast<int>(std::ceil(large * shortfall(i)))));
  }
  for (const u64 prime : supply.cover(std::max(bits - log2_product(q), 1.0))) q.push_back(prime);

  // In the order that `q_bits` would give them.
  std::vector<i64> sizes;
  for (const u64 prime : q) sizes.push_back(static_cast<i64>(std::bit_width(prime)));
  supply.reset();
  return supply.take_all(sizes);
}

}  // namespace

// Each level takes the rung that leaves its products the most budget.
std::pair<std::vector<size_t>, double> WorstCircuit::pack(const Ladder& ladder,
                                                          size_t depth) const {
  size_t rung = ladder.top();
  while (rung > 0 && ladder.log_q(ladder.top()) - ladder.log_q(rung) < headroom_) --rung;
  if (rung == 0) rung = ladder.top();

  std::vector<size_t> levels = {rung};
  double sum = next_sum(fresh_sum());
  double lack = bits_to_hold(depth == 0 ? fresh_sum() : sum) - ladder.log_q(rung);
  while (rung > 1) {
    const auto operand = [&, from = ladder.log_q(rung)](size_t to) {
      return log_sum(sum + ladder.log_q(to) - from, bounds_->rounding());
    };
    const auto gain = [&](size_t to) { return ladder.log_q(to) - (2 * operand(to)); };
    size_t next = rung - 1;
    while (next > 1 && gain(next - 1) > gain(next)) --next;
    const double next_total = next_sum(operand(next));
    const double next_lack = bits_to_hold(next_total) - ladder.log_q(next);
    if (levels.size() < depth) lack = next_lack;
    if (next_lack > 0) break;
    sum = next_total;
    rung = levels.emplace_back(next);
  }
  return {levels, levels.size() < depth ? std::max(lack, 1.0) : lack};
}

// Starts from the modulus that exact drops would need, and adds what the ladder's steps lose.
std::optional<Chain> WorstCircuit::packed_chain(size_t depth, size_t small, double most_bits,
                                                PrimeSupply& supply) const {
  constexpr int kMaxTries = 12;
  const double rounding = bounds_->rounding();
  const double steady = next_sum(rounding + 1);
  const double first = depth == 0 ? fresh_sum() : next_sum(fresh_sum());
  const double later = static_cast<double>(std::max<size_t>(depth, 1) - 1) * (steady - rounding);
  double bits = headroom_ + bits_to_hold(first) + later;
  for (int tries = 0; tries < kMaxTries && bits <= most_bits; ++tries) {
    supply.reset();
    std::vector<u64> q = packed_primes(bits, small, supply);
    if (q.size() > kMaxPrimes) break;
    const Ladder ladder(q, true);
    auto [levels, lack] = pack(ladder, depth);
    if (lack <= 0) return Chain{.q = std::move(q), .levels = std::move(levels), .packed = true};
    const auto missing = static_cast<double>(depth - std::min(depth, levels.size() + 1));
    const double step = std::max(0.5, std::exp2(tries - 6));  // so that the last tries reach far
    bits = ladder.log_q(ladder.top()) + std::max(lack + (missing * (steady - rounding)), step);
  }
  return std::nullopt;
}

}  // namespace cyclotome
