#include "scheme/selection.hpp"

#include <algorithm>
#include <cmath>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/power_of_two.hpp"
#include "rlwe/key_switching.hpp"
#include "scheme/security.hpp"
#include "scheme/sizing.hpp"

namespace cyclotome {
namespace {

constexpr int kNoLimit = 2 * kMostPrimes * Modulus::kMostBits;
// More and smaller primes make smaller digits, which may let P fit where it otherwise would not.
constexpr size_t kMostExtraPrimes = 2;
// With P this far above the digits, a key switch adds little more than its rounding.
constexpr int kSpecialMargin = 4;
constexpr int kMostRounds = 12;

int total_bits(const Parameters& parameters) {
  std::vector<u64> all = parameters.chain.q;
  all.insert(all.end(), parameters.p.begin(), parameters.p.end());
  return product_bits(all);
}

// The time of a product with its relinearization, in multiplications of a row by a constant.
size_t cost(const Parameters& parameters) {
  constexpr size_t kTransform = 14;
  constexpr size_t kKeyRow = 4;  // read from memory
  const size_t k = parameters.chain.q.size();
  const size_t s = parameters.p.size();
  const size_t d = parameters.digits;
  const size_t key_switch =
      ((kTransform * (d + 2)) + k + (2 * kKeyRow * d)) * (k + s) + (2 * s * k);
  const bool bgv = parameters.options.scheme == Scheme::kBgv;
  return key_switch + (bgv ? kTransform * 4 * k : (kTransform * 14 * k) + (9 * k * k));
}

std::vector<double> log_digits(std::span<const u64> q, size_t digits) {
  std::vector<double> logs;
  for (const size_t size : rlwe::digit_sizes(q.size(), digits)) {
    logs.push_back(log2_product(q.first(size)));
    q = q.subspan(size);
  }
  return logs;
}

// The search within one ring.
class Search {
 public:
  Search(const Options& options, size_t n, int limit)
      : options_(options),
        ring_(power_of_two_shape(n)),
        limit_(limit),
        bounds_(ring_, options),
        supply_(ring_, {static_cast<u64>(options.t)}) {}

  std::optional<Parameters> best() {
    std::optional<Parameters> best;
    const auto rank = [](const Parameters& x) {
      return std::pair(cost(x), log2_product(x.chain.q));
    };
    for (size_t extra = 0; extra <= (options_.q_bits ? 0 : kMostExtraPrimes); ++extra) {
      const std::optional<Chain> least = make_chain(bounds_.rounding(), 1, extra);
      if (!least) break;
      // The last try gives every prime a digit, however many they come to be.
      const size_t tries = options_.digits ? 1 : least->q.size() + 1;
      for (size_t digits = 1; digits <= tries; ++digits) {
        std::optional<Parameters> found = fit(digits < tries ? digits : most_digits(), extra);
        if (found && suffices(*found) && (!best || rank(*found) < rank(*best))) best = found;
      }
    }
    return best;
  }

  // Q grows with the noise of a key switch and of BEHZ's product, and those with Q's digits and
  // primes, so go round until they agree.
  std::optional<Parameters> fit(size_t digits, size_t extra) {
    double assumed = bounds_.rounding();
    size_t primes = 1;
    for (int round = 0; round < kMostRounds; ++round) {
      const std::optional<Chain> chain = make_chain(assumed, primes, extra);
      if (!chain) break;
      Parameters found{options_, ring_, *chain, {}, std::min(digits, chain->q.size()), 0};
      const std::vector<double> logs = log_digits(chain->q, found.digits);
      const double log_digit = std::ranges::max(logs);
      found.p = special_primes(log_digit, limit_ - product_bits(chain->q));
      if (total_bits(found) > limit_) break;
      if (log2_product(found.p) < log_digit - 1 && !may_fall_short(found)) break;

      const double actual = bounds_.key_switch(logs, log2_product(found.p));
      if (options_.q_bits) {
        held_depth_ = WorstCircuit(options_, bounds_, actual, chain->q.size()).depth(*chain);
      } else if (actual > assumed || chain->q.size() > primes) {
        if (actual > assumed) assumed = actual + 0.125;
        primes = std::max(primes, chain->q.size());
        continue;
      }
      found.depth = static_cast<size_t>(options_.depth.value_or(std::max<i64>(held_depth_, 0)));
      return found;
    }
    return std::nullopt;
  }

  size_t most_digits() const { return static_cast<size_t>(options_.digits.value_or(kMostPrimes)); }
  i64 held_depth() const { return held_depth_; }

  // Whether given primes hold the depth, or a fresh ciphertext if there is none.
  bool suffices(const Parameters& found) const {
    if (!options_.q_bits) return true;
    if (options_.depth) return held_depth_ >= *options_.depth;
    return bounds_.worst_fresh(std::log2(static_cast<double>(found.p.front()))) <
           Bounds::limit(log2_product(found.chain.q), found.t());
  }

 private:
  std::optional<Chain> make_chain(double key_switch, size_t primes, size_t extra) {
    supply_.reset();
    const WorstCircuit circuit(options_, bounds_, key_switch, primes);
    if (!options_.q_bits) {
      const auto depth = static_cast<size_t>(options_.depth.value_or(0));
      return circuit.choose_chain(depth, extra, std::min(limit_, kNoLimit / 2), supply_);
    }
    std::vector<u64> q(options_.q_bits->size());
    for (size_t i = q.size(); i-- > 0;) {
      q[i] = supply_.take(static_cast<int>((*options_.q_bits)[i]));
    }
    return circuit.group(std::move(q));
  }

  // The fewest primes that cover a digit, or that fill the room if it is smaller.
  std::vector<u64> special_primes(double log_digit, int room) {
    std::vector<u64> p;
    if (options_.p_bits) {
      for (const i64 bits : *options_.p_bits) p.push_back(supply_.take(static_cast<int>(bits)));
      return p;
    }
    const int digit = static_cast<int>(std::ceil(log_digit));
    const int count = 1 + (std::max(std::min(digit, room) - 1, 0) / kMostFastPrimeBits);
    int bits = std::min({digit + kSpecialMargin, count * kMostFastPrimeBits, room});
    for (int left = count; left > 0; --left) {
      p.push_back(supply_.take_at_least(bits / left));
      bits -= bits / left;
    }
    return p;
  }

  // A P below the digits makes every key switch noisier. That is a last resort within a ring, and
  // only where a depth accounts for it or the user has fixed the ring or P.
  bool may_fall_short(const Parameters& found) const {
    return (options_.digits || found.digits == found.chain.q.size()) &&
           (options_.depth || options_.n || options_.p_bits);
  }

  const Options& options_;
  RingShape ring_;
  int limit_;
  Bounds bounds_;
  PrimeSupply supply_;
  i64 held_depth_ = -1;  // by the given primes, in the last fit
};

std::vector<size_t> candidate_degrees(const Options& options) {
  if (options.n) return {static_cast<size_t>(*options.n)};
  std::vector<size_t> degrees = {kSmallestSecureDegree};
  while (options.security && degrees.back() < kLargestDegree) degrees.push_back(2 * degrees.back());
  return degrees;
}

int limit_at(const Options& options, size_t n) {
  return options.security ? modulus_limit(n, *options.security) : kNoLimit;
}

std::optional<Parameters> search(const Options& options) {
  for (const size_t n : candidate_degrees(options)) {
    if (auto found = Search(options, n, limit_at(options, n)).best()) return found;
  }
  return std::nullopt;
}

std::string way_out(Options options) {
  if (options.n) {
    options.n.reset();
    try {
      if (const auto found = search(options)) {
        return text("Leave n unset to get n=", found->ring.n, ".");
      }
    } catch (const ParameterError&) {  // NOLINT(bugprone-empty-catch): no ring helps, then
    }
  }
  return options.q_bits ? "Give fewer or smaller primes." : "Lower depth, t or spare_bits.";
}

std::string what_is_held(const Options& options, i64 depth) {
  if (!options.depth) return "no ciphertext";
  if (depth < 0) return "no depth with these additions and spare_bits";
  return text("depth ", depth, ", not ", *options.depth);
}

// Repeats the search without the security limit, to see what stood in the way.
std::string explain_failure(const Options& options) {
  const std::string request = options.q_bits
                                  ? std::string("q_bits with its special primes")
                                  : text("depth ", options.depth.value_or(0), " at t=", options.t);
  const std::vector<size_t> degrees = candidate_degrees(options);
  for (const size_t n : degrees) {
    if (!options.q_bits && n != degrees.back()) continue;
    Search unlimited(options, n, kNoLimit);
    const std::optional<Parameters> found = unlimited.fit(unlimited.most_digits(), 0);
    if (!found) break;
    if (!unlimited.suffices(*found)) {
      return text("q_bits gives ", product_bits(found->chain.q),
                  " modulus bits, which at t=", options.t, " and n=", n, " hold ",
                  what_is_held(options, unlimited.held_depth()),
                  ". Give more primes, or give depth alone.");
    }
    if (n != degrees.back()) continue;
    return text(request, " needs ", total_bits(*found), " modulus bits, but n=", n, " allows ",
                limit_at(options, n), " at ", options.security.value_or(0), "-bit security. ",
                way_out(options));
  }
  return text(request, " needs more than ", kMostPrimes, " primes, or a larger P. ",
              options.p_bits ? "Leave p_bits unset, or lower depth." : "Lower depth or t.");
}

}  // namespace

Parameters choose_parameters(const Options& options) {
  validate(options);
  if (const std::optional<Parameters> found = search(options)) return *found;
  throw ParameterError(explain_failure(options));
}

}  // namespace cyclotome
