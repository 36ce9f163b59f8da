#include "scheme/selection.hpp"

#include <algorithm>
#include <utility>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/cyclotomic.hpp"
#include "scheme/cost.hpp"
#include "scheme/hypercube.hpp"
#include "scheme/ring_choice.hpp"
#include "scheme/ring_search.hpp"
#include "scheme/second_keys.hpp"
#include "scheme/security.hpp"

namespace cyclotome {
namespace {

using Found = std::optional<RingSearch::Found>;
using Rings = std::vector<RingShape>;

bool goes_by_slots(const Options& options) {
  return !options.given_ring() && (options.slots || options.field_degree);
}

Rings candidate_rings(const Options& options) {
  if (const std::optional<u64> m = options.given_ring()) return {ring_shape(*m)};
  if (goes_by_slots(options)) return rings_with_slots(options, false);
  Rings rings = {ring_shape(2 * kMinSecureDegree)};
  while (options.security && rings.back().n < kMaxDegree) {
    rings.push_back(ring_shape(2 * rings.back().m));
  }
  return rings;
}

int limit_at(const Options& options, size_t n) {
  return options.security ? modulus_limit(n, *options.security) : kNoLimit;
}

Found best_in(const Options& options, const RingShape& ring) {
  return RingSearch(options, ring, limit_at(options, ring.n)).best();
}

// Nothing, too, if the ring has too few primes of the given sizes.
Found attempt(const Options& options, const RingShape& ring) {
  try {
    return best_in(options, ring);
  } catch (const ParameterError&) {
    return std::nullopt;
  }
}

// Whether a larger ring has less of what the options leave open: depth from given primes, or slots
// for a field. Doubling a power of two at most doubles a slot's degree, so it never loses slots.
bool offers_less(const Parameters& larger, const Parameters& smaller) {
  const auto slots = [](const Parameters& x) {
    return x.ring.n / hypercube(x.ring.m, x.t()).degree;
  };
  const Options& options = larger.options;
  return larger.depth < smaller.depth ||
         (options.field_degree && !options.slots && slots(larger) < slots(smaller));
}

// Lower is better. Many digits rank last even where the keys are small enough to count as nothing.
std::pair<bool, u64> rank(const RingSearch::Found& found) {
  constexpr size_t kMaxDigits = 16;
  const Parameters& parameters = found.parameters;
  const KeyPlan& plan = parameters.keys[0];
  const size_t digits = Digits(parameters.chain.q, plan).log_digits(prefix(plan.reach)).size();
  return {digits > kMaxDigits, found.cost + key_size_cost(parameters)};
}

// A larger ring has fewer digits, which can make it faster (MG, section 3.5) and its keys smaller.
// Smaller keys alone do not make up for a loss of depth or slots.
bool is_better(const RingSearch::Found& larger, const RingSearch::Found& smaller) {
  return rank(larger) < rank(smaller) &&
         (larger.cost < smaller.cost || !offers_less(larger.parameters, smaller.parameters));
}

// The smallest ring that fits, or the next if that is better.
Found in_turn(const Options& options, const Rings& rings) {
  for (size_t i = 0; i < rings.size(); ++i) {
    Found first = best_in(options, rings[i]);
    if (!first) continue;
    Found next = i + 1 < rings.size() ? attempt(options, rings[i + 1]) : std::nullopt;
    return next && is_better(*next, *first) ? next : first;
  }
  return std::nullopt;
}

// The same among many rings: a bisection, and then a few that are up to twice as large.
Found by_bisection(const Options& options, const Rings& rings) {
  Found best = rings.empty() ? std::nullopt : attempt(options, rings.front());
  for (size_t low = 1, high = best ? 0 : rings.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (Found found = attempt(options, rings[middle])) {
      best = std::move(found);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  // Only some rings have small primes, which a bisection may miss.
  for (size_t i = 0; !best && options.q_bits && i < rings.size(); ++i) {
    best = attempt(options, rings[i]);
  }
  if (!best || !options.security) return best;
  const size_t n = best->parameters.ring.n;
  for (const size_t least : {n + (n / 8), n + (n / 4), n + (n / 2), 2 * n}) {
    // Where no ring is that large, this gives the largest.
    const auto ring =
        std::ranges::lower_bound(rings.begin(), rings.end() - 1, least, {}, &RingShape::n);
    Found found = attempt(options, *ring);
    if (found && is_better(*found, *best)) best = std::move(found);
    if (ring == rings.end() - 1) break;
  }
  return best;
}

// The cheapest ring for a field might have a single slot, so those with many are preferred.
Found search(const Options& options) {
  if (!goes_by_slots(options)) return in_turn(options, candidate_rings(options));
  Found found;
  if (!options.slots) found = by_bisection(options, rings_with_slots(options, true));
  return found ? found : by_bisection(options, candidate_rings(options));
}

std::string way_out(Options options) {
  if (options.given_ring()) {
    const char* const given = options.m ? "m" : "n";
    options.n = options.m = std::nullopt;
    try {
      if (const Found found = search(options)) {
        const RingShape& ring = found->parameters.ring;
        return goes_by_slots(options) ? text("Leave ", given, " unset to get m=", ring.m, ".")
                                      : text("Leave ", given, " unset to get n=", ring.n, ".");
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
  const Rings rings = candidate_rings(options);
  if (rings.empty()) {
    return text("No ring up to m=", kMaxChosenIndex, " gives t=", options.t, " ",
                options.slots ? text(*options.slots, " slots") : "slots",
                options.field_degree ? text(" of degree ", *options.field_degree) : "",
                ". Ask for less: an array takes as many ciphertexts as it needs.");
  }
  for (const RingShape& ring : rings) {
    const size_t n = ring.n;
    if ((!options.q_bits || goes_by_slots(options)) && n != rings.back().n) continue;
    const Found found = RingSearch(options, ring, kNoLimit).leanest();
    if (!found) break;
    if (!found->suffices) {
      return text("q_bits gives ", product_bits(found->parameters.chain.q),
                  " modulus bits, which at t=", options.t, " and n=", n, " hold ",
                  what_is_held(options, found->held_depth),
                  ". Give more primes, or give depth alone.");
    }
    if (n != rings.back().n) continue;
    return text(request, " needs ", total_bits(found->parameters), " modulus bits, but n=", n,
                " allows ", limit_at(options, n), " at ", options.security.value_or(0),
                "-bit security. ", way_out(options));
  }
  return text(request, " needs more than ", kMaxPrimes, " primes, or a larger P. ",
              options.p_bits ? "Leave p_bits unset, or lower depth." : "Lower depth or t.");
}

}  // namespace

Parameters choose_parameters(const Options& options) {
  validate(options);
  const Found found = search(options);
  if (!found) throw ParameterError(explain_failure(options));
  Parameters parameters = found->parameters;
  if (options.second_key) {
    if (const auto plan = plan_second_keys(parameters, Bounds(parameters.ring, options))) {
      parameters.keys.push_back(*plan);
    }
  }
  return parameters;
}

}  // namespace cyclotome
