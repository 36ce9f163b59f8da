#include "scheme/sizing.hpp"

#include <algorithm>
#include <cmath>

#include "arith/big.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {
namespace {

// What a level may lose to drops that go by the bound, and to the roundings that follow.
constexpr double kDropAllowance = 2 * kDropTolerance;

// BGV's top level is its largest, since the fresh sum enters a product undivided. Where a few bits
// would cost it another prime, it leaves them to the level below.
double trimmed(double bits) {
  constexpr double kMaxDeferredBits = 8;
  const double whole = std::floor(bits / kFastPrimeLog2) * kFastPrimeLog2;
  return whole > 0 && bits - whole <= kMaxDeferredBits ? whole - 0.01 : bits;
}

bool drops_by_bound(const Options& options) {
  return options.scheme == Scheme::kBgv ? options.dynamic
                                        : options.multiplication == Multiplication::kLeveled;
}

double log_of_first(const std::vector<u64>& q, size_t count) {
  return log2_product(std::span(q).first(count));
}

}  // namespace

WorstCircuit::WorstCircuit(const Options& options, const Bounds& bounds, const Assumptions& assumed)
    : bgv_(options.scheme == Scheme::kBgv),
      kpz_levels_(bgv_ && options.model == Model::kExpansion),
      keeps_reply_(options.model == Model::kCanonical),
      drop_allowance_(drops_by_bound(options) ? kDropAllowance : 0),
      headroom_(options.dynamic ? bounds.correction() : 0),
      t_(static_cast<u64>(options.t)),
      log_terms_(std::log2(static_cast<double>(options.additions + 1))),
      spare_bits_(static_cast<double>(options.spare_bits + options.reserve_bits)),
      bounds_(&bounds),
      assumed_(assumed) {}

double WorstCircuit::level_sum(double term) const {
  const double rotation =
      std::log2(static_cast<double>(bounds_->rotation_switches())) + assumed_.key_switch;
  return log_terms_ + log_sum(term, rotation);
}

double WorstCircuit::fresh_sum() const {
  return level_sum(bounds_->worst_fresh(assumed_.special ? kMinPrimeBits - 1 : 0));
}

double WorstCircuit::next_sum(double operand) const {
  const double product = bgv_ ? bounds_->bgv_tensor(operand, operand, t_)
                              : bounds_->bfv_tensor(operand, operand, t_, assumed_.primes);
  return level_sum(log_sum(product, assumed_.key_switch)) + drop_allowance_;
}

std::optional<Chain> WorstCircuit::choose_chain(size_t depth, Cut cut, double most_bits,
                                                PrimeSupply& supply) const {
  return cut.packed ? packed_chain(depth, cut.extra, most_bits, supply)
                    : plain_chain(depth, cut.extra, most_bits, supply);
}

// The primes that are never dropped, last first. They are even, unless each would then be too small
// for a compact reply, and a modest one is enough.
std::vector<u64> WorstCircuit::last_primes(double bits, size_t extra, PrimeSupply& supply) const {
  constexpr double kMaxReplyBits = 40;
  const auto fewest = [](double x) { return static_cast<size_t>(std::ceil(x / kFastPrimeLog2)); };
  const size_t count = fewest(bits) + extra;
  const double reply = bounds_->rounding() + 1 - Bounds::limit(0, t_);
  if (!keeps_reply_ || count == 1 || bits >= reply * static_cast<double>(count) ||
      reply > kMaxReplyBits) {
    return supply.cover(bits, extra);
  }
  const u64 first = supply.cover(reply)[0];
  const double rest = std::max(bits - std::log2(static_cast<double>(first)), 1.0);
  std::vector<u64> primes = supply.cover(rest, count - 1 - fewest(rest));
  primes.push_back(first);
  return primes;
}

// A BGV level divides its sum down to the size of a rounding, so that the next product starts from
// twice that, which is the optimum (KPZ, Appendix C.1). The last sum is never dropped, so its level
// merges with the primes below. KPZ's own chain has that level too, and one for the fresh sum, and
// takes every operand to be as noisy as the optimum: their (13) and (14).
std::optional<Chain> WorstCircuit::plain_chain(size_t depth, size_t extra, double most_bits,
                                               PrimeSupply& supply) const {
  std::vector<u64> top_first;
  std::vector<size_t> dropped = {0};
  const auto append = [&](const std::vector<u64>& primes) {
    top_first.insert(top_first.end(), primes.begin(), primes.end());
    most_bits -= log2_product(primes);
  };
  const double rounding = bounds_->rounding();
  const auto divide = [&](double sum, double bits) {
    const std::vector<u64> primes = supply.cover(std::max(bits, 1.0));
    append(primes);
    dropped.push_back(top_first.size());
    return kpz_levels_ ? rounding + 1 : log_sum(sum - log2_product(primes), rounding);
  };
  double bound = fresh_sum();
  if (kpz_levels_) bound = divide(bound, bound - rounding);
  for (size_t level = 1; level <= depth && bound < most_bits; ++level) {
    bound = next_sum(bound);
    if (kpz_levels_ || (bgv_ && level < depth)) {
      const bool trims = !kpz_levels_ && level == 1 && extra == 0;
      bound = divide(bound, trims ? trimmed(bound - rounding) : bound - rounding);
    }
  }
  const double last_bits = bits_to_hold(bound);
  if (last_bits > most_bits) return std::nullopt;
  append(last_primes(last_bits, extra, supply));
  if (top_first.size() > kMaxPrimes) return std::nullopt;

  Chain chain{
      .q = {top_first.rbegin(), top_first.rend()}, .levels = {}, .drops_first = kpz_levels_};
  for (const size_t count : dropped) chain.levels.push_back(chain.q.size() - count);
  return chain;
}

// A BGV level takes primes until it undoes a bare product or a key switch, while those below can
// still hold a product. The first also undoes the noise that the fresh sum brings into a square.
Chain WorstCircuit::group(std::vector<u64> q, bool packed) const {
  if (packed) return {.q = q, .levels = pack(Ladder(q, true), 0).first, .packed = true};
  const double rounding = bounds_->rounding();
  const double least_level =
      std::max(bounds_->bgv_tensor(rounding, rounding, t_), assumed_.key_switch) - rounding;
  double least = std::max(least_level, 2 * (fresh_sum() - rounding));
  const double least_rest =
      bounds_->bgv_tensor(rounding + 1, rounding + 1, t_) - Bounds::limit(0, t_);
  std::vector<size_t> levels = {q.size()};
  for (size_t count = q.size() - 1; bgv_ && log_of_first(q, count) >= least_rest; --count) {
    if (log_of_first(q, levels.back()) - log_of_first(q, count) >= least) {
      levels.push_back(count);
      least = least_level;
    }
  }
  return {std::move(q), std::move(levels)};
}

i64 WorstCircuit::depth(const Chain& chain) const {
  const Ladder ladder(chain.q, chain.packed);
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
    // Operands this noisy would take the next level's primes at once. The factor is corrected on
    // the way, at a cost that differs between circuits, so nothing further is promised.
    if (2 * (operand - bounds_->rounding()) > level) return static_cast<i64>(done) + 1;
    log_q -= level;
    bound = log_sum(bound - level, bounds_->rounding());
  }
}

}  // namespace cyclotome
