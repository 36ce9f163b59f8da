#include "exact/search/worst_circuit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cyclotome::exact {
namespace {

// The bits that a level may lose when primes are dropped by the noise bound, roundings included.
constexpr double kDropAllowance = 2 * kProductDropTolerance;

// BGV's top level is its largest, since fresh noise enters the first product unscaled. If it needs
// another prime for only a few bits, those bits are deferred to the level below.
double without_deferred_bits(double bits) {
  constexpr double kMaxDeferredBits = 8;
  const double whole = std::floor(bits / kFastPrimeLog2) * kFastPrimeLog2;
  return whole > 0 && bits - whole <= kMaxDeferredBits ? whole - 0.01 : bits;
}

bool drops_by_bound(const Options& options) {
  return options.scheme == Scheme::kBgv ? options.bgv.dynamic
                                        : options.bfv.multiplication == Multiplication::kLeveled;
}

double log_of_first(const std::vector<u64>& q, size_t count) {
  return log2_product(std::span(q).first(count));
}

// Primes for a packed ladder (MG, section 3.7). The small ones are shorter than the large ones by
// 1/2, 1/4, 1/8 and 1/16. Their subsets then reach any modulus to within 1/16 of a prime, and cost
// less than one extra prime.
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

WorstCircuit::WorstCircuit(const Options& options, const RingShape& ring, const Bounds& bounds,
                           const NoiseAssumptions& assumed)
    : bgv_(options.scheme == Scheme::kBgv),
      kpz_chain_(bgv_ && options.noise.norm == NormKind::kExpansion),
      sizes_for_compact_(options.noise.norm == NormKind::kCanonical),
      drop_allowance_(drops_by_bound(options) ? kDropAllowance : 0),
      headroom_(options.bgv.dynamic ? bounds.correction() : 0),
      t_(static_cast<u64>(options.t)),
      log_terms_(log2_of(options.circuit.additions + 1)),
      log_switches_(log2_of(ring.longest_route)),
      spare_bits_(static_cast<double>(options.circuit.spare_bits + options.circuit.reserve_bits)),
      bounds_(&bounds),
      assumed_(assumed) {}

double WorstCircuit::level_sum(double term) const {
  return log_terms_ + log_sum(term, log_switches_ + assumed_.key_switch);
}

double WorstCircuit::fresh_sum() const {
  return level_sum(bounds_->worst_fresh(assumed_.special ? kMinPrimeBits - 1 : 0));
}

double WorstCircuit::next_sum(double operand) const {
  const double product = bgv_ ? bounds_->bgv_tensor(operand, operand, t_)
                              : bounds_->bfv_tensor(operand, operand, t_, assumed_.primes);
  return level_sum(log_sum(product, assumed_.key_switch)) + drop_allowance_;
}

// The primes that are never dropped, in reverse order. They have equal sizes, unless each would be
// too small to hold a compacted ciphertext alone. Then one is sized for that, up to 40 bits.
std::vector<u64> WorstCircuit::last_primes(double bits, size_t extra, PrimeSupply& supply) const {
  constexpr double kMaxReplyBits = 40;
  const size_t count = fast_prime_count(bits) + extra;
  const double reply = bounds_->rounding() + 1 - bounds_->limit(0, t_);
  if (!sizes_for_compact_ || count == 1 || bits >= reply * static_cast<double>(count) ||
      reply > kMaxReplyBits) {
    return supply.cover(bits, extra);
  }
  const u64 first = supply.cover(reply)[0];
  const double rest = std::max(bits - log2_of(first), 1.0);
  std::vector<u64> primes = supply.cover(rest, count - 1 - fast_prime_count(rest));
  primes.push_back(first);
  return primes;
}

// A BGV level scales its noise down to the size of the rounding error, so the next product starts
// from twice that, which is optimal (KPZ, Appendix C.1). The last sum is never scaled down, so it
// needs no level of its own. KPZ's chain, their (13) and (14), does have that level, and one for
// the fresh noise, and assumes that every operand has exactly the optimal noise.
std::optional<Chain> WorstCircuit::plain_chain(size_t depth, size_t extra, double max_bits,
                                               PrimeSupply& supply) const {
  std::vector<u64> top_first;
  std::vector<size_t> dropped = {0};
  const auto append = [&](const std::vector<u64>& primes) {
    top_first.insert(top_first.end(), primes.begin(), primes.end());
    max_bits -= log2_product(primes);
  };
  const double rounding = bounds_->rounding();
  const auto divide = [&](double sum, double bits) {
    const std::vector<u64> primes = supply.cover(std::max(bits, 1.0));
    append(primes);
    dropped.push_back(top_first.size());
    return kpz_chain_ ? rounding + 1 : log_sum(sum - log2_product(primes), rounding);
  };
  double bound = fresh_sum();
  if (kpz_chain_) bound = divide(bound, bound - rounding);
  for (size_t level = 1; level <= depth && bound < max_bits; ++level) {
    bound = next_sum(bound);
    if (kpz_chain_ || (bgv_ && level < depth)) {
      const bool defers = !kpz_chain_ && level == 1 && extra == 0;
      bound = divide(bound, defers ? without_deferred_bits(bound - rounding) : bound - rounding);
    }
  }
  const double last_bits = bits_to_hold(bound);
  if (last_bits > max_bits) return std::nullopt;
  append(last_primes(last_bits, extra, supply));
  if (top_first.size() > kMaxPrimes) return std::nullopt;

  Chain chain{.q = {top_first.rbegin(), top_first.rend()}, .levels = {}, .drops_first = kpz_chain_};
  for (const size_t count : dropped) chain.levels.push_back(chain.q.size() - count);
  return chain;
}

// A BGV level takes primes until they cancel the growth from one product or key switch, as long as
// the remaining primes can hold a product. The first level must also cancel squared fresh noise.
Chain WorstCircuit::group(std::vector<u64> q, bool packed) const {
  if (packed) return {.q = q, .levels = packed_levels(Ladder(q, true), 0).first, .packed = true};
  const double rounding = bounds_->rounding();
  const double min_level =
      std::max(bounds_->bgv_tensor(rounding, rounding, t_), assumed_.key_switch) - rounding;
  double needed = std::max(min_level, 2 * (fresh_sum() - rounding));
  const double min_rest =
      bounds_->bgv_tensor(rounding + 1, rounding + 1, t_) - bounds_->limit(0, t_);
  std::vector<size_t> levels = {q.size()};
  for (size_t count = q.size() - 1; bgv_ && log_of_first(q, count) >= min_rest; --count) {
    if (log_of_first(q, levels.back()) - log_of_first(q, count) >= needed) {
      levels.push_back(count);
      needed = min_level;
    }
  }
  return {std::move(q), std::move(levels)};
}

i64 WorstCircuit::depth(const Chain& chain) const {
  const Ladder ladder(chain);
  double log_q = ladder.log_q(chain.levels.front());
  const auto holds = [&](double bound) { return bits_to_hold(bound) <= log_q; };
  double bound = fresh_sum();
  if (!holds(bound)) return -1;
  for (size_t done = 0;; ++done) {
    const double operand = bound;
    bound = next_sum(operand);
    if (!holds(bound)) return static_cast<i64>(done);
    if (!bgv_) continue;
    if (done + 1 == chain.levels.size()) return static_cast<i64>(done) + 1;
    const double level = log_q - ladder.log_q(chain.levels[done + 1]);
    // With operands this noisy, the policy would drop the next level's primes early. That corrects
    // the factor, at a cost that depends on the circuit, so no further depth is promised.
    if (2 * (operand - bounds_->rounding()) > level) return static_cast<i64>(done) + 1;
    log_q -= level;
    bound = log_sum(bound - level, bounds_->rounding());
  }
}

// Each level takes the rung that leaves its products the most budget.
std::pair<std::vector<size_t>, double> WorstCircuit::packed_levels(const Ladder& ladder,
                                                                   size_t depth) const {
  size_t rung = ladder.top();
  while (rung > 0 && ladder.log_q(ladder.top()) - ladder.log_q(rung) < headroom_) --rung;
  if (rung == 0) rung = ladder.top();

  std::vector<size_t> levels = {rung};
  double sum = next_sum(fresh_sum());
  double deficit = bits_to_hold(depth == 0 ? fresh_sum() : sum) - ladder.log_q(rung);
  while (rung > 1) {
    const auto operand = [&, from = ladder.log_q(rung)](size_t to) {
      return log_sum(sum + ladder.log_q(to) - from, bounds_->rounding());
    };
    const auto gain = [&](size_t to) { return ladder.log_q(to) - (2 * operand(to)); };
    size_t next = rung - 1;
    while (next > 1 && gain(next - 1) > gain(next)) --next;
    const double next_total = next_sum(operand(next));
    const double next_deficit = bits_to_hold(next_total) - ladder.log_q(next);
    if (levels.size() < depth) deficit = next_deficit;
    if (next_deficit > 0) break;
    sum = next_total;
    rung = levels.emplace_back(next);
  }
  return {levels, levels.size() < depth ? std::max(deficit, 1.0) : deficit};
}

// Starts from the Q that drops of any real size would need, and enlarges it until the ladder fits.
std::optional<Chain> WorstCircuit::packed_chain(size_t depth, size_t small, double max_bits,
                                                PrimeSupply& supply) const {
  constexpr int kMaxTries = 12;
  const double rounding = bounds_->rounding();
  const double steady = next_sum(rounding + 1);
  const double first = depth == 0 ? fresh_sum() : next_sum(fresh_sum());
  const double later = static_cast<double>(std::max<size_t>(depth, 1) - 1) * (steady - rounding);
  double bits = headroom_ + bits_to_hold(first) + later;
  for (int tries = 0; tries < kMaxTries && bits <= max_bits; ++tries) {
    supply.reset();
    std::vector<u64> q = packed_primes(bits, small, supply);
    if (q.size() > kMaxPrimes) break;
    const Ladder ladder(q, true);
    auto [levels, deficit] = packed_levels(ladder, depth);
    if (deficit <= 0) return Chain{.q = std::move(q), .levels = std::move(levels), .packed = true};
    const auto missing = static_cast<double>(depth - std::min(depth, levels.size() + 1));
    const double step = std::max(0.5, std::exp2(tries - 6));  // so that the last tries reach far
    bits = ladder.log_q(ladder.top()) + std::max(deficit + (missing * (steady - rounding)), step);
  }
  return std::nullopt;
}

}  // namespace cyclotome::exact
