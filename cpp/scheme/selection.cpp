#include "scheme/selection.hpp"

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/power_of_two.hpp"
#include "scheme/ring_search.hpp"
#include "scheme/second_keys.hpp"
#include "scheme/security.hpp"
#include "scheme/slots.hpp"

namespace cyclotome {
namespace {

std::vector<size_t> candidate_degrees(const Options& options) {
  if (options.n) return {static_cast<size_t>(*options.n)};
  std::vector<size_t> degrees = {kSmallestSecureDegree};
  while (options.security && degrees.back() < kLargestDegree) degrees.push_back(2 * degrees.back());
  return degrees;
}

int limit_at(const Options& options, size_t n) {
  return options.security ? modulus_limit(n, *options.security) : kNoLimit;
}

// The smallest ring that fits, or the next if its fewer digits make it faster (MG, section 3.5) and
// t keeps its slots there.
std::optional<Parameters> search(const Options& options) {
  const auto t = static_cast<u64>(options.t);
  std::optional<RingSearch::Found> first;
  for (const size_t n : candidate_degrees(options)) {
    if (first && has_slots(first->parameters.ring, t) && !has_slots(power_of_two_shape(n), t)) {
      break;
    }
    std::optional<RingSearch::Found> found = RingSearch(options, n, limit_at(options, n)).best();
    if (first) return found && found->cost < first->cost ? found->parameters : first->parameters;
    first = std::move(found);
  }
  return first ? std::optional(first->parameters) : std::nullopt;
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
    const std::optional<RingSearch::Found> found = RingSearch(options, n, kNoLimit).leanest();
    if (!found) break;
    if (!found->suffices) {
      return text("q_bits gives ", product_bits(found->parameters.chain.q),
                  " modulus bits, which at t=", options.t, " and n=", n, " hold ",
                  what_is_held(options, found->held_depth),
                  ". Give more primes, or give depth alone.");
    }
    if (n != degrees.back()) continue;
    return text(request, " needs ", total_bits(found->parameters), " modulus bits, but n=", n,
                " allows ", limit_at(options, n), " at ", options.security.value_or(0),
                "-bit security. ", way_out(options));
  }
  return text(request, " needs more than ", kMostPrimes, " primes, or a larger P. ",
              options.p_bits ? "Leave p_bits unset, or lower depth." : "Lower depth or t.");
}

}  // namespace

Parameters choose_parameters(const Options& options) {
  validate(options);
  std::optional<Parameters> found = search(options);
  if (!found) throw ParameterError(explain_failure(options));
  if (options.second_key) {
    if (const auto plan = plan_second_keys(*found, Bounds(found->ring, options))) {
      found->keys.push_back(*plan);
    }
  }
  return *found;
}

}  // namespace cyclotome
