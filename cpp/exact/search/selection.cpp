#include "exact/search/selection.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/errors.hpp"
#include "exact/parameters/hypercube.hpp"
#include "exact/parameters/ring_choice.hpp"
#include "exact/search/ring_search.hpp"
#include "model/cost.hpp"
#include "model/security.hpp"

namespace cyclotome::exact {
namespace {

using Result = std::optional<RingSearch::Candidate>;
using Rings = std::vector<RingShape>;

bool chosen_by_slots(const Options& options) {
  return !options.ring.index() && (options.ring.slots || options.ring.field_degree);
}

Rings candidate_rings(const Options& options) {
  if (const std::optional<u64> m = options.ring.index()) return {ring_shape(*m)};
  if (chosen_by_slots(options)) return rings_with_slots(options, false);
  return power_of_two_rings(options.moduli);
}

Result best_in(const Options& options, const RingShape& ring) {
  return RingSearch(options, ring, allowed_bits(options.moduli, ring.n)).best();
}

// As best_in, but nullopt instead of an error if the ring has too few primes of the given sizes.
Result try_ring(const Options& options, const RingShape& ring) {
  try {
    return best_in(options, ring);
  } catch (const ParameterError&) {
    return std::nullopt;
  }
}

// Whether the larger ring gives less depth (for given primes) or fewer slots (for a field with no
// slot count). Doubling a power of two at most doubles a slot's degree, so it never loses slots.
bool offers_less(const Parameters& larger, const Parameters& smaller) {
  const auto slots = [](const Parameters& x) {
    return x.ring.n / hypercube(x.ring.m, x.t()).degree;
  };
  const Options& options = larger.options;
  return larger.depth < smaller.depth ||
         (options.ring.field_degree && !options.ring.slots && slots(larger) < slots(smaller));
}

Rank rank(const RingSearch::Candidate& found) {
  return rank_parameters(found.parameters, found.cost, found.parameters.working_rungs().size());
}

// A larger ring has fewer digits, which can make it faster (MG, section 3.5) and its keys smaller.
// Smaller keys alone do not make up for a loss of depth or slots.
bool is_better(const RingSearch::Candidate& larger, const RingSearch::Candidate& smaller) {
  return rank(larger) < rank(smaller) &&
         (larger.cost < smaller.cost || !offers_less(larger.parameters, smaller.parameters));
}

// The smallest ring that fits, or the next if that is better.
Result search_in_order(const Options& options, const Rings& rings) {
  for (size_t i = 0; i < rings.size(); ++i) {
    Result first = best_in(options, rings[i]);
    if (!first) continue;
    Result next = i + 1 < rings.size() ? try_ring(options, rings[i + 1]) : std::nullopt;
    return next && is_better(*next, *first) ? next : first;
  }
  return std::nullopt;
}

// The same for a long list: bisects for the smallest ring, then tries four up to twice as large.
Result search_by_bisection(const Options& options, const Rings& rings) {
  Result best = rings.empty() ? std::nullopt : try_ring(options, rings.front());
  for (size_t low = 1, high = best ? 0 : rings.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (Result found = try_ring(options, rings[middle])) {
      best = std::move(found);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  // Only some rings have small primes, which a bisection may miss.
  for (size_t i = 0; !best && options.moduli.q_bits && i < rings.size(); ++i) {
    best = try_ring(options, rings[i]);
  }
  if (!best || !options.moduli.security) return best;
  const size_t n = best->parameters.ring.n;
  for (const size_t min_degree : {n + (n / 8), n + (n / 4), n + (n / 2), 2 * n}) {
    // Where no ring is that large, this gives the largest.
    const auto ring =
        std::ranges::lower_bound(rings.begin(), rings.end() - 1, min_degree, {}, &RingShape::n);
    Result found = try_ring(options, *ring);
    if (found && is_better(*found, *best)) best = std::move(found);
    if (ring == rings.end() - 1) break;
  }
  return best;
}

// The cheapest ring for a field might have a single slot, so those with many are preferred.
Result search(const Options& options) {
  if (!chosen_by_slots(options)) return search_in_order(options, candidate_rings(options));
  Result found;
  if (!options.ring.slots) found = search_by_bisection(options, rings_with_slots(options, true));
  return found ? found : search_by_bisection(options, candidate_rings(options));
}

std::string advice(Options options) {
  if (options.ring.index()) {
    const char* const given = options.ring.m ? "m" : "n";
    options.ring.n = options.ring.m = std::nullopt;
    try {
      if (const Result found = search(options)) {
        const RingShape& ring = found->parameters.ring;
        return chosen_by_slots(options) ? text("Leave ", given, " unset to get m=", ring.m, ".")
                                        : text("Leave ", given, " unset to get n=", ring.n, ".");
      }
    } catch (const ParameterError&) {  // NOLINT(bugprone-empty-catch): no ring helps, then
    }
  }
  return options.moduli.q_bits ? "Give fewer or smaller primes." : "Lower depth, t or spare_bits.";
}

std::string supported_depth(const Options& options, i64 depth) {
  if (!options.circuit.depth) return "no ciphertext";
  if (depth < 0) return "no depth with these additions and spare_bits";
  return text("depth ", depth, ", not ", *options.circuit.depth);
}

// Repeats the search without the security limit, to see what stood in the way.
std::string explain_failure(const Options& options) {
  const std::string request =
      options.moduli.q_bits
          ? std::string("q_bits with its special primes")
          : text("depth ", options.circuit.depth.value_or(0), " at t=", options.t);
  const Rings rings = candidate_rings(options);
  if (rings.empty()) {
    return text("No ring up to m=", kMaxChosenIndex, " gives t=", options.t, " ",
                options.ring.slots ? text(*options.ring.slots, " slots") : "slots",
                options.ring.field_degree ? text(" of degree ", *options.ring.field_degree) : "",
                ". Ask for less: an array takes as many ciphertexts as it needs.");
  }
  for (const RingShape& ring : rings) {
    const size_t n = ring.n;
    if ((!options.moduli.q_bits || chosen_by_slots(options)) && n != rings.back().n) continue;
    const Result found = RingSearch(options, ring, kNoLimit).smallest();
    if (!found) break;
    if (!found->suffices) {
      return text("q_bits gives ", product_bits(found->parameters.chain.q),
                  " modulus bits, which at t=", options.t, " and n=", n, " hold ",
                  supported_depth(options, found->held_depth),
                  ". Give more primes, or give depth alone.");
    }
    if (n != rings.back().n) continue;
    return text(request, " needs ", found->parameters.total_bits(), " modulus bits, but n=", n,
                " allows ", allowed_bits(options.moduli, n), " at ",
                options.moduli.security.value_or(0), "-bit security. ", advice(options));
  }
  return text(request, " needs more than ", kMaxPrimes, " primes, or a larger P. ",
              options.moduli.p_bits ? "Leave p_bits unset, or lower depth." : "Lower depth or t.");
}

}  // namespace

Parameters choose_parameters(const Options& options) {
  validate(options);
  const Result found = search(options);
  if (!found) throw ParameterError(explain_failure(options));
  Parameters parameters = found->parameters;
  if (options.keys.second_key) {
    // BGV switches keys at its levels, and BFV at any rung.
    std::vector<size_t> rungs = parameters.chain.levels;
    if (options.scheme == Scheme::kBfv) {
      rungs.resize(Ladder(parameters.chain).top());
      std::iota(rungs.begin(), rungs.end(), 1);
    }
    const auto norm = make_norm(options.noise.norm, parameters.ring, options.sharing.parties);
    if (auto plan = plan_second_keys(parameters, rungs, *norm)) parameters.keys.push_back(*plan);
  }
  return parameters;
}

}  // namespace cyclotome::exact
