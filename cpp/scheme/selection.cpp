#include "scheme/selection.hpp"

#include <algorithm>

#include "arith/big.hpp"
#include "base/errors.hpp"
#include "ring/cyclotomic.hpp"
#include "scheme/ring_choice.hpp"
#include "scheme/ring_search.hpp"
#include "scheme/second_keys.hpp"
#include "scheme/security.hpp"
#include "scheme/slots.hpp"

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
  Rings rings = {ring_shape(2 * kSmallestSecureDegree)};
  while (options.security && rings.back().n < kLargestDegree) {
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

// The smallest ring that fits, or the next if its fewer digits make it faster (MG, section 3.5) and
// t splits it as well.
Found in_turn(const Options& options, const Rings& rings) {
  const auto t = static_cast<u64>(options.t);
  Found first;
  for (const RingShape& ring : rings) {
    if (first && splits(first->parameters.ring, t) && !splits(ring, t)) break;
    Found found = best_in(options, ring);
    if (first) return found && found->cost < first->cost ? found : first;
    first = std::move(found);
  }
  return first;
}

// The same among many rings: a bisection, and then a few that are up to twice as large.
Found by_bisection(const Options& options, const Rings& rings) {
  const auto attempt = [&](const RingShape& ring) -> Found {
    try {
      return best_in(options, ring);
    } catch (const ParameterError&) {  // this ring has too few primes of the given sizes
      return std::nullopt;
    }
  };
  Found best = rings.empty() ? std::nullopt : attempt(rings.front());
  for (size_t low = 1, high = best ? 0 : rings.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (Found found = attempt(rings[middle])) {
      best = std::move(found);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  // Only some rings have small primes, which a bisection may miss.
  for (size_t i = 0; !best && options.q_bits && i < rings.size(); ++i) best = attempt(rings[i]);
  if (!best || !options.security) return best;
  const size_t n = best->parameters.ring.n;
  for (const size_t least : {n + (n / 8), n + (n / 4), n + (n / 2), 2 * n}) {
    const auto ring = std::ranges::lower_bound(rings, least, {}, &RingShape::n);
    if (ring == rings.end()) break;
    if (Found found = attempt(*ring); found && found->cost < best->cost) best = std::move(found);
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
    return text("No ring up to m=", kLargestChosenIndex, " gives t=", options.t, " ",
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
  return text(request, " needs more than ", kMostPrimes, " primes, or a larger P. ",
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
