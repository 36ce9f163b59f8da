#include "ckks/search/chains.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace cyclotome::ckks {
namespace {

// Against the rounding of logarithms, and the guard's own margin.
constexpr double kMarginBits = 0x1p-10;
// 50-bit primes have slower kernels than these.
constexpr int kLargePrimeBits = kMaxFastPrimeBits - 1;
// How far the swapped primes fall short of the large ones. Their subsets give every multiple of 3
// bits up to 45, so a rung is seldom more than 3 bits above what a level needs.
constexpr std::array<int, Ladder::kMaxSwapped> kSwappedShortfalls = {3, 6, 12, 24};

double last_level_bits(const ChainRequest& request) {
  return std::max(request.last_scale_bits + request.magnitude_bits + 1 + kMarginBits, 1.0);
}

// log2 of the least Q_l / Q_(l+1) that gives a level its scales: D_l * S_l / D_(l+1).
double step_bits(const LevelRequest& level, double next_scale_bits) {
  const std::optional<double>& plain = level.plain_scale_bits;
  const double plain_bits = plain ? std::log2(std::ceil(std::exp2(*plain))) : level.scale_bits;
  return level.scale_bits + plain_bits - next_scale_bits + kMarginBits;
}

// Builds a chain's levels from the bottom up, as their primes are chosen. A step that is larger
// than needed raises D_l if the level has products, and S_l if not.
class LevelBuilder {
 public:
  explicit LevelBuilder(const ChainRequest& request) : request_(request) {}

  bool is_done() const { return levels_.size() > request_.levels.size(); }
  bool is_at_top() const { return levels_.size() == request_.levels.size(); }
  // The least bits that the next level adds to the modulus.
  double bits_needed() const {
    if (levels_.empty()) return last_level_bits(request_);
    return std::max(step_bits(next(), std::log2(levels_.back().scale.high)), 1.0);
  }

  void add(std::span<const u64> q, const PrimeSet& primes, size_t rung) {
    rungs_.push_back(rung);
    if (levels_.empty()) {
      levels_.push_back(last_level(primes, std::exp2(request_.last_scale_bits)));
      return;
    }
    const Level& below = levels_.back();
    std::optional<double> plain_scale;
    if (next().plain_scale_bits) {
      const DoubleDouble product = below.scale * prime_ratio(q, primes, below.primes);
      plain_scale = std::floor(product.high / std::exp2(next().scale_bits + (kMarginBits / 2)));
    }
    levels_.push_back(level_above(below, q, primes, plain_scale));
  }

  ScaledChain finish(std::vector<u64> q, bool packed) const {
    return {{.q = std::move(q), .levels = {rungs_.rbegin(), rungs_.rend()}, .packed = packed},
            {levels_.rbegin(), levels_.rend()}};
  }

 private:
  const LevelRequest& next() const {
    return request_.levels[request_.levels.size() - levels_.size()];
  }

  const ChainRequest& request_;
  std::vector<Level> levels_;
  std::vector<size_t> rungs_;
};

// The swapped primes, and then large ones, for a Q of about `bits` bits. The last primes are cut
// down to meet that, as only the top levels have them.
std::vector<u64> packed_primes(int bits, PrimeSupply& supply) {
  constexpr int kMaxCut = kLargePrimeBits / 2;
  std::vector<int> sizes;
  for (const int shortfall : kSwappedShortfalls) sizes.push_back(kLargePrimeBits - shortfall);
  int excess = std::accumulate(sizes.begin(), sizes.end(), -bits);
  for (; excess < 0; excess += kLargePrimeBits) sizes.push_back(kLargePrimeBits);
  for (size_t i = sizes.size(); i-- > Ladder::kMaxSwapped;) {
    const int cut = std::min(excess, kMaxCut);
    sizes[i] -= cut;
    excess -= cut;
  }
  supply.reset();
  std::vector<u64> q;
  for (const int size : sizes) q.push_back(supply.take_at_least(size));
  return q;
}

// Gives each level the lowest rung that is enough, and the top level all of Q.
std::optional<ScaledChain> place_levels(const ChainRequest& request, std::vector<u64> q) {
  const Ladder ladder(q, true);
  LevelBuilder builder(request);
  for (size_t rung = 0; !builder.is_done();) {
    const double needed = (rung == 0 ? 0 : ladder.log_q(rung)) + builder.bits_needed();
    if (needed > ladder.log_q(ladder.top())) return std::nullopt;
    rung = builder.is_at_top() ? ladder.top() : rung + 1;
    while (ladder.log_q(rung) < needed) ++rung;
    builder.add(q, ladder.primes(rung), rung);
  }
  return builder.finish(std::move(q), true);
}

}  // namespace

double least_modulus_bits(const ChainRequest& request) {
  double bits = last_level_bits(request);
  double next_scale_bits = request.last_scale_bits;
  for (size_t i = request.levels.size(); i-- > 0;) {
    bits += step_bits(request.levels[i], next_scale_bits);
    next_scale_bits = request.levels[i].scale_bits;
  }
  return bits;
}

std::optional<ScaledChain> plain_chain(const ChainRequest& request, PrimeSupply& supply) {
  supply.reset();
  LevelBuilder builder(request);
  std::vector<u64> q;
  while (!builder.is_done()) {
    q = joined(q, supply.cover(builder.bits_needed()));
    if (q.size() > kMaxPrimes) return std::nullopt;
    builder.add(q, prefix(q.size()), q.size());
  }
  return builder.finish(std::move(q), false);
}

// It tries ever larger Q. The swapped primes alone are the smallest.
std::optional<ScaledChain> packed_chain(const ChainRequest& request, PrimeSupply& supply) {
  for (int bits = std::max(static_cast<int>(least_modulus_bits(request)), 0);; ++bits) {
    std::vector<u64> q = packed_primes(bits, supply);
    if (q.size() > kMaxPrimes) return std::nullopt;
    if (auto chain = place_levels(request, std::move(q))) return chain;
  }
}

ScaledChain chain_of_primes(std::vector<u64> q, double last_scale) {
  Chain chain{.q = std::move(q), .levels = {}};
  for (size_t rung = chain.q.size(); rung > 0; --rung) chain.levels.push_back(rung);
  const std::vector<std::optional<double>> with_products(chain.q.size() - 1);
  return {chain, make_levels(chain, {with_products, last_scale})};
}

}  // namespace cyclotome::ckks
