#include "exact/search/ring_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace cyclotome::exact {
namespace {

// With P this many bits above the digits, a key switch adds little more than its rounding error.
constexpr int kSpecialMargin = 4;
constexpr int kJointSpecialMargin = 16;  // the keys of several parties are noisier
constexpr int kMaxRounds = 12;
// More digits are slower, so only the first few counts that fit are compared.
constexpr size_t kMaxFits = 4;
// BV's radix sizes in bits: none, and then those that cut a 50-bit prime into 2, 3, 4, ... digits.
constexpr std::array kRadixBits = {0, 25, 17, 13, 10, 8, 7, 6, 5, 4, 3, 2, 1};

}  // namespace

RingSearch::RingSearch(const Options& options, const RingShape& ring, int limit)
    : options_(options),
      ring_(ring),
      limit_(limit),
      bounds_(ring_, options),
      supply_(ring_.prime_step, {static_cast<u64>(options.t)}) {}

bool RingSearch::wants_bv() const {
  return options_.keys.bv || (options_.moduli.p_bits && options_.moduli.p_bits->empty());
}

// More and smaller primes make smaller digits, which may let P fit where it otherwise would not.
// Fewer small primes in a packed chain may save a prime, if the coarser steps between moduli happen
// to suit the levels.
std::vector<ChainShape> RingSearch::chain_shapes() const {
  const bool given = options_.moduli.q_bits.has_value();
  const bool dynamic = options_.bgv.dynamic;
  std::optional<bool> packed = options_.bgv.packed_levels;
  // Below depth 2 nothing is dropped. Dynamic switching needs a choice of rungs, and the expansion
  // norm reproduces KPZ's own chain.
  if (options_.scheme != Scheme::kBgv || options_.circuit.depth < 2)
    packed = packed.value_or(false);
  if (dynamic && !given) packed = packed.value_or(true);
  if (options_.noise.norm == NormKind::kExpansion) packed = packed.value_or(false);
  std::vector<ChainShape> shapes;
  if (packed != true) shapes.push_back({false, 0});
  if (packed != true && !given) shapes.insert(shapes.end(), {{false, 1}, {false, 2}});
  if (packed != false) shapes.push_back({true, Ladder::kMaxSwapped});
  if (packed != false && !given && !dynamic)
    shapes.insert(shapes.end(), {{true, 2}, {true, 1}, {true, 0}});
  return shapes;
}

// BV comes last, as any P that fits is both faster and less noisy than a radix.
std::optional<RingSearch::Candidate> RingSearch::best() {
  const bool may_omit_p = !options_.keys.digits && !options_.moduli.p_bits &&
                          (options_.circuit.depth || options_.ring.index());
  for (const bool special : {true, false}) {
    if (special ? wants_bv() : best_ || !(wants_bv() || may_omit_p)) continue;
    for (const ChainShape shape : chain_shapes()) {
      if (best_ && options_.moduli.q_bits) break;  // given primes are packed only if they must be
      special ? try_hybrid(shape) : try_bv(shape);
    }
  }
  return best_;
}

std::optional<RingSearch::Candidate> RingSearch::smallest() {
  const auto digits = static_cast<size_t>(options_.keys.digits.value_or(kMaxPrimes));
  return fit({digits, !wants_bv(), static_cast<int>(options_.keys.base_bits.value_or(0))},
             chain_shapes().front());
}

void RingSearch::consider(std::optional<Candidate> candidate) {
  if (!candidate || !candidate->suffices) return;
  choose_key_digits(*candidate);
  const auto rank = [](const Candidate& x) {
    return std::pair(x.cost, log2_product(x.parameters.chain.q));
  };
  if (!best_ || rank(*candidate) < rank(*best_)) best_ = std::move(candidate);
}

void RingSearch::try_hybrid(ChainShape shape) {
  if (options_.keys.digits) {
    consider(fit({static_cast<size_t>(*options_.keys.digits), true, 0}, shape));
    return;
  }
  const std::optional<Chain> chain = make_chain({bounds_.rounding(), 1, true}, shape);
  if (!chain) return;
  // The last try gives every prime a digit, however many they come to be.
  std::vector<size_t> counts = digit_counts(chain->q.size());
  counts.push_back(kMaxPrimes);
  size_t fitted = 0;
  for (auto digits = counts.begin(); digits != counts.end() && fitted < kMaxFits; ++digits) {
    std::optional<Candidate> candidate = fit({*digits, true, 0}, shape, chain);
    if (candidate && candidate->suffices) ++fitted;
    consider(std::move(candidate));
  }
}

// If no depth is given, the radix is the largest whose noise uses at most a quarter of the budget.
void RingSearch::try_bv(ChainShape shape) {
  if (options_.keys.bv) {
    consider(
        fit({kMaxPrimes, false, static_cast<int>(options_.keys.base_bits.value_or(0))}, shape));
    return;
  }
  if (!make_chain({bounds_.rounding(), 1, false}, shape)) return;
  for (const int bits : kRadixBits) {
    std::optional<Candidate> candidate = fit({kMaxPrimes, false, bits}, shape);
    if (candidate && !options_.circuit.depth && bits != kRadixBits.back()) {
      const double limit = bounds_.limit(log2_product(candidate->parameters.chain.q), options_.t);
      if (4 * candidate->key_switch > (3 * bounds_.worst_fresh(0)) + limit) continue;
    }
    consider(std::move(candidate));
  }
}

// A double decomposition has the noise of the single one, so only its cost can differ.
void RingSearch::choose_key_digits(Candidate& candidate) const {
  Parameters& parameters = candidate.parameters;
  const Ladder ladder(parameters.chain);
  size_t& key_digits = parameters.keys[0].shape.key_digits;
  const size_t primes = parameters.chain.q.size() + parameters.p().size();
  key_digits = std::min(static_cast<size_t>(options_.keys.key_digits.value_or(0)), primes);
  candidate.cost = parameters.circuit_cost(ladder);
  // With few digits, a double decomposition never saves transforms.
  constexpr size_t kMinDigits = 6;
  if (options_.keys.digits || parameters.p().empty() ||
      parameters.keys[0].shape.digits < kMinDigits) {
    return;
  }
  std::pair best(candidate.cost, key_digits);
  for (const size_t count : digit_counts(primes)) {
    key_digits = count;
    best = std::min(best, std::pair(parameters.circuit_cost(ladder), count));
  }
  std::tie(candidate.cost, key_digits) = best;
}

// Q depends on the noise of a key switch and of BEHZ's product, which depend on the digits and
// primes of Q. So this iterates to a fixed point.
std::optional<RingSearch::Candidate> RingSearch::fit(Method method, ChainShape shape,
                                                     std::optional<Chain> first_chain) {
  NoiseAssumptions assumed{bounds_.rounding(), 1, method.special};
  for (int round = 0; round < kMaxRounds; ++round) {
    std::optional<Chain> chain =
        first_chain ? std::exchange(first_chain, {}) : make_chain(assumed, shape);
    if (!chain) break;
    const std::vector<u64> q = chain->q;
    KeyPlan plan{q.size(), {}, {std::min(method.max_digits, q.size()), method.base_bits}};
    const std::vector<double> logs = GadgetDigits(q, plan).log_digits();
    const double log_digit = std::ranges::max(logs);
    if (method.special) plan.special = special_primes(q, log_digit);
    const double log_p = log2_product(plan.special);
    // A P below the digits makes every key switch noisier. That is a last resort within a ring, and
    // only where a depth accounts for it or the user has fixed the ring or P.
    const bool may_fall_short =
        (options_.keys.digits || plan.shape.digits == q.size()) &&
        (options_.circuit.depth || options_.ring.index() || options_.moduli.p_bits);
    if (method.special && log_p < log_digit - 1 && !may_fall_short) break;

    const double actual = bounds_.norm().key_switch(logs, log_p);
    const i64 depth = options_.circuit.depth.value_or(0);
    Candidate candidate{{{ring_, *std::move(chain), {plan}}, options_, 0}, 0, actual, depth, true};
    if (candidate.parameters.total_bits() > limit_) break;
    const bool counts_primes = options_.bfv.multiplication == Multiplication::kBehz;
    if (options_.moduli.q_bits) {
      check_given_primes(candidate, shape);
    } else if (actual > assumed.key_switch || (counts_primes && q.size() > assumed.primes)) {
      if (actual > assumed.key_switch) assumed.key_switch = actual + 0.125;
      assumed.primes = std::max(assumed.primes, q.size());
      continue;
    }
    candidate.parameters.depth =
        options_.circuit.depth.value_or(std::max<i64>(candidate.held_depth, 0));
    return candidate;
  }
  return std::nullopt;
}

// Finds the levels of given primes, and whether they hold the circuit.
void RingSearch::check_given_primes(Candidate& candidate, ChainShape shape) const {
  Chain& chain = candidate.parameters.chain;
  const std::vector<u64>& p = candidate.parameters.p();
  const WorstCircuit circuit(options_, ring_, bounds_,
                             {candidate.key_switch, chain.q.size(), !p.empty()});
  chain = circuit.group(chain.q, shape.packed);
  candidate.held_depth = circuit.depth(chain);
  const double fresh = bounds_.worst_fresh(log2_product(std::span(p).first(p.empty() ? 0 : 1)));
  candidate.suffices = options_.circuit.depth
                           ? candidate.held_depth >= *options_.circuit.depth
                           : fresh < bounds_.limit(log2_product(chain.q), options_.t);
}

std::optional<Chain> RingSearch::make_chain(const NoiseAssumptions& assumed, ChainShape shape) {
  supply_.reset();
  if (!options_.moduli.q_bits) {
    const auto depth = static_cast<size_t>(options_.circuit.depth.value_or(0));
    return WorstCircuit(options_, ring_, bounds_, assumed)
        .choose_chain(depth, shape, std::min(limit_, kNoLimit / 2), supply_);
  }
  return Chain{.q = supply_.take_all(*options_.moduli.q_bits), .levels = {}};
}

// The fewest primes whose product covers a digit or, if the limit allows less, reaches the limit.
std::vector<u64> RingSearch::special_primes(std::span<const u64> q, double log_digit) {
  supply_.reset();
  for (const u64 prime : q) supply_.take(static_cast<int>(std::bit_width(prime)));
  const int room = limit_ - product_bits(q);
  std::vector<u64> p;
  if (options_.moduli.p_bits) {
    for (const i64 bits : *options_.moduli.p_bits)
      p.push_back(supply_.take(static_cast<int>(bits)));
    return p;
  }
  const int digit = static_cast<int>(std::ceil(log_digit));
  const int count = 1 + (std::max(std::min(digit, room) - 1, 0) / kMaxFastPrimeBits);
  const int margin = options_.sharing.is_joint() ? kJointSpecialMargin : kSpecialMargin;
  // 50-bit primes have slower kernels than 49-bit ones, so the margin never forces that size.
  const int wanted = std::max(digit, std::min(digit + margin, count * (kMaxFastPrimeBits - 1)));
  return supply_.take_evenly(std::min({wanted, count * kMaxFastPrimeBits, room}), count);
}

}  // namespace cyclotome::exact
