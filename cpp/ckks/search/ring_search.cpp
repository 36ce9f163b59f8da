#include "ckks/search/ring_search.hpp"

#include <algorithm>
#include <bit>

#include "ckks/search/sizing.hpp"

namespace cyclotome::ckks {
namespace {

using Candidate = RingSearch::Candidate;

// The key's errors, in bits over a rounding: what P aims for if that takes no further prime, and
// what it must keep to. Given primes have no scale to adjust, and may be as large as the special
// ones, so they are allowed more.
constexpr double kWantedKeyNoise = -2;
constexpr double kMaxKeyNoise = 1;
constexpr double kMaxKeyNoiseOfGivenPrimes = 3;

// More digits are slower, so only the first few counts that fit are compared.
constexpr size_t kMaxFits = 4;

void keep_better(std::optional<Candidate>& best, std::optional<Candidate> other) {
  if (other && (!best || other->is_better_than(*best))) best = std::move(other);
}

}  // namespace

bool Candidate::is_better_than(const Candidate& other) const {
  if (falls_short || other.falls_short) return key_noise < other.key_noise;
  return rank < other.rank;
}

RingSearch::RingSearch(const Options& options, const RingShape& ring, int limit)
    : options_(options),
      ring_(ring),
      limit_(limit),
      norm_(make_norm(NormKind::kCanonical, ring, options.sharing.parties)),
      supply_(ring.prime_step) {}

double RingSearch::allowed_shortfall() const {
  return options_.moduli.q_bits ? kMaxKeyNoiseOfGivenPrimes : kMaxKeyNoise;
}

std::optional<Candidate> RingSearch::best() {
  if (options_.chain) return best_for(*options_.chain);
  if (!options_.moduli.q_bits) return best_for_depth();
  supply_.reset();
  const std::vector<u64> q = supply_.take_all(*options_.moduli.q_bits);
  return best_keys(chain_of_primes(q, last_scale_for(options_, ring_, q)));
}

// If p_bits falls short, larger scales make up for the noise. That may lengthen the digits in turn,
// so this iterates.
std::optional<Candidate> RingSearch::best_for_depth() {
  constexpr int kMaxRounds = 8;
  double key_noise = kMaxKeyNoise;
  for (int round = 0; round < kMaxRounds; ++round) {
    std::optional<Candidate> found =
        best_for(size_chain(options_, ring_, 1 + std::exp2(key_noise)));
    if (!found || found->key_noise <= key_noise) return found;
    key_noise = found->key_noise + 1;
    if (key_noise > kMaxScaleBits / 2.0) break;
  }
  return std::nullopt;
}

std::optional<Candidate> RingSearch::best_for(const ChainRequest& request) {
  if (least_modulus_bits(request) > std::min<double>(limit_, kMaxPrimes * kFastPrimeLog2))
    return std::nullopt;
  std::optional<Candidate> best;
  for (const bool packed : {false, true}) {
    if (options_.packed_levels.value_or(packed) != packed) continue;
    const auto chain = packed ? packed_chain(request, supply_) : plain_chain(request, supply_);
    if (chain) keep_better(best, best_keys(*chain));
  }
  return best;
}

std::optional<Candidate> RingSearch::best_keys(const ScaledChain& chain) {
  const size_t primes = chain.chain.q.size();
  if (options_.keys.digits)
    return with_digits(chain, std::min<size_t>(*options_.keys.digits, primes));
  std::optional<Candidate> best;
  size_t fitted = 0;
  for (const size_t digits : digit_counts(primes)) {
    std::optional<Candidate> candidate = with_digits(chain, digits);
    if (candidate && !candidate->falls_short) ++fitted;
    keep_better(best, std::move(candidate));
    if (fitted == kMaxFits) break;
  }
  return best;
}

std::optional<Candidate> RingSearch::with_digits(const ScaledChain& chain, size_t digits) {
  const std::vector<u64>& q = chain.chain.q;
  KeyPlan plan{q.size(), {}, {digits}};
  const double even_bits =
      norm_->digit_errors(GadgetDigits(q, plan).log_digits()) - norm_->rounding(2);
  plan.special = special_primes(q, even_bits);
  const double key_noise = even_bits - log2_product(plan.special);
  const bool falls_short = key_noise > allowed_shortfall();
  if (plan.special.size() > kMaxPrimes ||
      (falls_short && !options_.moduli.q_bits && !options_.moduli.p_bits))
    return std::nullopt;

  const auto depth = static_cast<size_t>(options_.depth.value_or(std::ssize(q) - 1));
  Parameters parameters{{ring_, chain.chain, {plan}}, options_, chain.levels, depth};
  if (parameters.total_bits() > limit_) return std::nullopt;
  const Rank rank =
      rank_parameters(parameters, parameters.circuit_cost(), parameters.working_levels());
  return Candidate{std::move(parameters), key_noise, falls_short, rank};
}

// The fewest primes that are enough or, if the limit allows less, that reach the limit.
std::vector<u64> RingSearch::special_primes(std::span<const u64> q, double even_bits) {
  supply_.reset();
  for (const u64 prime : q) supply_.take(static_cast<int>(std::bit_width(prime)));
  if (options_.moduli.p_bits) return supply_.take_all(*options_.moduli.p_bits);

  // A prime of b bits is a little below 2^b, and a small one by more.
  const auto bits_for = [&](double key_noise) {
    return static_cast<int>(std::ceil(even_bits - key_noise + 0.25));
  };
  const int room = std::max(limit_ - product_bits(q), 1);
  const int count = 1 + ((std::min(bits_for(allowed_shortfall()), room) - 1) / kMaxFastPrimeBits);
  // 50-bit primes have slower kernels than 49-bit ones, so the margin never forces that size.
  const int wanted = std::max(bits_for(kMaxKeyNoise),
                              std::min(bits_for(kWantedKeyNoise), count * (kMaxFastPrimeBits - 1)));
  return supply_.take_evenly(std::min({wanted, count * kMaxFastPrimeBits, room}), count);
}

}  // namespace cyclotome::ckks
