#include "scheme/ring_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "arith/big.hpp"
#include "scheme/cost.hpp"

namespace cyclotome {
namespace {

// With P this far above the digits, a key switch adds little more than its rounding.
constexpr int kSpecialMargin = 4;
constexpr int kMaxRounds = 12;
// Past the first few counts of digits that fit, more are only dearer.
constexpr size_t kMaxFits = 4;
// None, and then those that cut a fast prime into ever more digits.
constexpr std::array kRadixBits = {0, 25, 17, 13, 10, 8, 7, 6, 5, 4, 3, 2, 1};

}  // namespace

int total_bits(const Parameters& parameters) {
  std::vector<u64> all = parameters.chain.q;
  all.insert(all.end(), parameters.p().begin(), parameters.p().end());
  return product_bits(all);
}

RingSearch::RingSearch(const Options& options, const RingShape& ring, int limit)
    : options_(options),
      ring_(ring),
      limit_(limit),
      bounds_(ring_, options),
      supply_(ring_, {static_cast<u64>(options.t)}) {}

bool RingSearch::wants_bv() const {
  return options_.bv || (options_.p_bits && options_.p_bits->empty());
}

// More and smaller primes make smaller digits, which may let P fit where it otherwise would not.
// Fewer small primes in a packed chain may save a row, where the coarser ladder suits the levels.
std::vector<Cut> RingSearch::cuts() const {
  std::optional<bool> packed = options_.packed_levels;
  // Below depth 2 nothing is dropped.
  if (options_.scheme != Scheme::kBgv || options_.depth < 2) packed = packed.value_or(false);
  // Dynamic switching wants a choice of rungs, and the expansion model stands for KPZ's own chain.
  if (options_.dynamic && !options_.q_bits) packed = packed.value_or(true);
  if (options_.model == Model::kExpansion) packed = packed.value_or(false);
  std::vector<Cut> cuts;
  if (packed != true) cuts.push_back({false, 0});
  if (packed != true && !options_.q_bits) cuts.insert(cuts.end(), {{false, 1}, {false, 2}});
  if (packed != false) cuts.push_back({true, Ladder::kMaxSwapped});
  if (packed != false && !options_.q_bits && !options_.dynamic) {
    cuts.insert(cuts.end(), {{true, 2}, {true, 1}, {true, 0}});
  }
  return cuts;
}

// BV comes last, as any P that fits is both faster and less noisy than a radix.
std::optional<RingSearch::Found> RingSearch::best() {
  const bool may_omit_p =
      !options_.digits && !options_.p_bits && (options_.depth || options_.given_ring());
  for (const bool special : {true, false}) {
    if (special ? wants_bv() : best_ || !(wants_bv() || may_omit_p)) continue;
    for (const Cut cut : cuts()) {
      if (best_ && options_.q_bits) break;  // given primes are packed only in need
      special ? try_hybrid(cut) : try_bv(cut);
    }
  }
  return best_;
}

std::optional<RingSearch::Found> RingSearch::leanest() {
  const auto digits = static_cast<size_t>(options_.digits.value_or(kMaxPrimes));
  return fit({digits, !wants_bv(), static_cast<int>(options_.base_bits.value_or(0))},
             cuts().front());
}

void RingSearch::consider(std::optional<Found> found) {
  if (!found || !found->suffices) return;
  price(*found);
  const auto rank = [](const Found& x) {
    return std::pair(x.cost, log2_product(x.parameters.chain.q));
  };
  if (!best_ || rank(*found) < rank(*best_)) best_ = std::move(found);
}

void RingSearch::try_hybrid(Cut cut) {
  if (options_.digits) {
    consider(fit({static_cast<size_t>(*options_.digits), true, 0}, cut));
    return;
  }
  const std::optional<Chain> least = make_chain({bounds_.rounding(), 1, true}, cut);
  if (!least) return;
  // The last try gives every prime a digit, however many they come to be.
  std::vector<size_t> counts = digit_counts(least->q.size());
  counts.push_back(kMaxPrimes);
  size_t fitted = 0;
  for (auto digits = counts.begin(); digits != counts.end() && fitted < kMaxFits; ++digits) {
    std::optional<Found> found = fit({*digits, true, 0}, cut, least);
    if (found && found->suffices) ++fitted;
    consider(std::move(found));
  }
}

// With no depth to go by, the radix is the largest whose noise takes at most a quarter of the
// budget.
void RingSearch::try_bv(Cut cut) {
  if (options_.bv) {
    consider(fit({kMaxPrimes, false, static_cast<int>(options_.base_bits.value_or(0))}, cut));
    return;
  }
  if (!make_chain({bounds_.rounding(), 1, false}, cut)) return;
  for (const int bits : kRadixBits) {
    std::optional<Found> found = fit({kMaxPrimes, false, bits}, cut);
    if (found && !options_.depth && bits != kRadixBits.back()) {
      const double limit = Bounds::limit(log2_product(found->parameters.chain.q), options_.t);
      if (4 * found->key_switch > (3 * bounds_.worst_fresh(0)) + limit) continue;
    }
    consider(std::move(found));
  }
}

// A double decomposition has the noise of the single one, so only its cost can differ.
void RingSearch::price(Found& found) const {
  Parameters& parameters = found.parameters;
  const Ladder ladder(parameters.chain.q, parameters.chain.packed);
  size_t& key_digits = parameters.keys[0].shape.key_digits;
  const size_t primes = parameters.chain.q.size() + parameters.p().size();
  key_digits = std::min(static_cast<size_t>(options_.key_digits.value_or(0)), primes);
  found.cost = circuit_cost(parameters, ladder);
  // With few digits it has more transforms than the single one, too.
  constexpr size_t kMinDigits = 6;
  if (options_.digits || parameters.p().empty() || parameters.keys[0].shape.digits < kMinDigits) {
    return;
  }
  std::pair best(found.cost, key_digits);
  for (const size_t count : digit_counts(primes)) {
    key_digits = count;
    best = std::min(best, std::pair(circuit_cost(parameters, ladder), count));
  }
  std::tie(found.cost, key_digits) = best;
}

// Q grows with the noise of a key switch and of BEHZ's product, and those with Q's digits and
// primes, so go round until they agree.
std::optional<RingSearch::Found> RingSearch::fit(Method method, Cut cut,
                                                 std::optional<Chain> least) {
  Assumptions assumed{bounds_.rounding(), 1, method.special};
  for (int round = 0; round < kMaxRounds; ++round) {
    std::optional<Chain> chain = least ? std::exchange(least, {}) : make_chain(assumed, cut);
    if (!chain) break;
    const std::vector<u64> q = chain->q;
    KeyPlan plan{q.size(), {}, {std::min(method.most_digits, q.size()), method.base_bits}};
    const std::vector<double> logs = Digits(q, plan).log_digits(prefix(q.size()));
    const double log_digit = std::ranges::max(logs);
    if (method.special) plan.special = special_primes(q, log_digit);
    const double log_p = log2_product(plan.special);
    // A P below the digits makes every key switch noisier. That is a last resort within a ring, and
    // only where a depth accounts for it or the user has fixed the ring or P.
    const bool may_fall_short = (options_.digits || plan.shape.digits == q.size()) &&
                                (options_.depth || options_.given_ring() || options_.p_bits);
    if (method.special && log_p < log_digit - 1 && !may_fall_short) break;

    const double actual = bounds_.key_switch(logs, log_p);
    const i64 depth = options_.depth.value_or(0);
    Found found{{options_, ring_, *std::move(chain), {plan}, 0}, 0, actual, depth, true};
    if (total_bits(found.parameters) > limit_) break;
    const bool counts_primes = options_.multiplication == Multiplication::kBehz;
    if (options_.q_bits) {
      judge_given(found, cut);
    } else if (actual > assumed.key_switch || (counts_primes && q.size() > assumed.primes)) {
      if (actual > assumed.key_switch) assumed.key_switch = actual + 0.125;
      assumed.primes = std::max(assumed.primes, q.size());
      continue;
    }
    found.parameters.depth = options_.depth.value_or(std::max<i64>(found.held_depth, 0));
    return found;
  }
  return std::nullopt;
}

// Finds the levels of given primes, and whether they hold the circuit.
void RingSearch::judge_given(Found& found, Cut cut) const {
  Chain& chain = found.parameters.chain;
  const std::vector<u64>& p = found.parameters.p();
  const WorstCircuit circuit(options_, bounds_, {found.key_switch, chain.q.size(), !p.empty()});
  chain = circuit.group(chain.q, cut.packed);
  found.held_depth = circuit.depth(chain);
  const double fresh = bounds_.worst_fresh(log2_product(std::span(p).first(p.empty() ? 0 : 1)));
  found.suffices = options_.depth ? found.held_depth >= *options_.depth
                                  : fresh < Bounds::limit(log2_product(chain.q), options_.t);
}

std::optional<Chain> RingSearch::make_chain(const Assumptions& assumed, Cut cut) {
  supply_.reset();
  if (!options_.q_bits) {
    const auto depth = static_cast<size_t>(options_.depth.value_or(0));
    return WorstCircuit(options_, bounds_, assumed)
        .choose_chain(depth, cut, std::min(limit_, kNoLimit / 2), supply_);
  }
  return Chain{.q = supply_.take_all(*options_.q_bits), .levels = {}};
}

// The fewest primes that cover a digit, or that fill the room if it is smaller.
std::vector<u64> RingSearch::special_primes(std::span<const u64> q, double log_digit) {
  supply_.reset();
  for (const u64 prime : q) supply_.take(static_cast<int>(std::bit_width(prime)));
  const int room = limit_ - product_bits(q);
  std::vector<u64> p;
  if (options_.p_bits) {
    for (const i64 bits : *options_.p_bits) p.push_back(supply_.take(static_cast<int>(bits)));
    return p;
  }
  const int digit = static_cast<int>(std::ceil(log_digit));
  const int count = 1 + (std::max(std::min(digit, room) - 1, 0) / kMaxFastPrimeBits);
  // The largest fast primes are slower than the rest, and the margin is not worth that.
  const int roomy =
      std::max(digit, std::min(digit + kSpecialMargin, count * (kMaxFastPrimeBits - 1)));
  int bits = std::min({roomy, count * kMaxFastPrimeBits, room});
  for (int left = count; left > 0; --left) {
    p.push_back(supply_.take_at_least(bits / left));
    bits -= bits / left;
  }
  return p;
}

}  // namespace cyclotome
