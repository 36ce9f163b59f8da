#include "ckks/search/selection.hpp"

#include <numeric>

#include "base/errors.hpp"
#include "ckks/noise/noise_model.hpp"
#include "ckks/search/ring_search.hpp"
#include "model/security.hpp"

namespace cyclotome::ckks {
namespace {

using Found = std::optional<RingSearch::Candidate>;

std::vector<RingShape> candidate_rings(const Options& options) {
  if (options.n) return {ring_shape(2 * *options.n)};
  return power_of_two_rings(options.moduli);
}

Found best_in(const Options& options, const RingShape& ring) {
  return RingSearch(options, ring, allowed_bits(options.moduli, ring.n)).best();
}

// The same, but nullopt instead of an error if the ring lacks the primes, or needs too large a
// scale.
Found try_ring(const Options& options, const RingShape& ring) {
  try {
    return best_in(options, ring);
  } catch (const ParameterError&) {
    return std::nullopt;
  }
}

// The smallest ring that fits, or the next if that is better: it has more room for P, and so fewer
// digits (MG, section 3.5). Given primes stay in the smaller ring, where they are more precise,
// unless their P falls short there.
Found search(const Options& options) {
  const std::vector<RingShape> rings = candidate_rings(options);
  for (size_t i = 0; i < rings.size(); ++i) {
    Found first = best_in(options, rings[i]);
    if (!first) continue;
    if (i + 1 == rings.size() || (options.moduli.q_bits && !first->falls_short)) return first;
    Found next = try_ring(options, rings[i + 1]);
    return next && !next->falls_short && next->is_better_than(*first) ? next : first;
  }
  return std::nullopt;
}

// The greatest depth below the one asked for that some ring holds, with the other options.
std::optional<i64> greatest_depth(Options options) {
  const RingShape ring = candidate_rings(options).back();
  i64 fits = -1;
  for (i64 fails = options.depth.value_or(0); fails - fits > 1;) {
    const i64 middle = std::midpoint(fits, fails);
    options.depth = middle;
    (try_ring(options, ring) ? fits : fails) = middle;
  }
  return fits < 0 ? std::nullopt : std::optional(fits);
}

std::string advice(Options options) {
  if (options.n) {
    options.n = std::nullopt;
    for (const RingShape& ring : candidate_rings(options)) {
      if (try_ring(options, ring)) return text("Leave n unset, or give at least n=", ring.n, ".");
    }
  }
  if (options.moduli.q_bits) return "Give fewer or smaller primes.";
  if (options.chain) return "Raise the tolerance, or lower the depth.";
  const std::optional<i64> depth = greatest_depth(options);
  return text(depth ? text("The other options allow depth=", *depth, " at most. ") : "",
              options.spare_bits > 0 ? "Lower depth or spare_bits" : "Lower depth",
              ", raise the tolerance, or go deeper by bootstrap=True.");
}

// Repeats the search without the security limit, to see what stood in the way.
std::string explain_failure(Options options) {
  const std::string request =
      options.moduli.q_bits
          ? std::string("q_bits with its special primes")
          : text("depth ", options.depth.value_or(0), " at tolerance=", brief(options.tolerance));
  const RingShape ring = candidate_rings(options).back();
  const std::string way_out = advice(options);
  options.keys.digits = options.keys.digits.value_or(kMaxPrimes);
  const Found found = RingSearch(options, ring, kNoLimit).best();
  if (!found) {
    return text(request, " needs more than ", kMaxPrimes, " primes, or a larger P. ",
                options.moduli.p_bits ? "Leave p_bits unset." : way_out);
  }
  return text(request, " needs ", found->parameters.total_bits(), " modulus bits, but n=", ring.n,
              " allows ", allowed_bits(options.moduli, ring.n), " at ",
              options.moduli.security.value_or(0), "-bit security. ", way_out);
}

// Given primes must at least hold a fresh ciphertext of values within +-1, and relinearize.
void check_usable(const Parameters& parameters) {
  const NoiseModel model(parameters);
  const State fresh = model.completed(model.fresh_public(1, true));
  const double tolerance = parameters.options.tolerance;
  if (!model.is_safe(fresh)) {
    throw ParameterError(text("q_bits gives a scale of ", std::log2(model.scale(0).high),
                              " bits, at which a fresh ciphertext with n=", parameters.ring.n,
                              " could be off by ", brief(fresh.error_bound),
                              ", and the tolerance is ", brief(tolerance),
                              ". Give larger primes, raise the tolerance, or give depth alone."));
  }
  if (parameters.depth > 0 && model.key_switch(1).errors > tolerance * model.scale(1).high) {
    throw ParameterError(text("The special modulus has ", product_bits(parameters.p()),
                              " bits, too few for q_bits at n=", parameters.ring.n,
                              ": every product would pass the tolerance. Leave n, p_bits and "
                              "key_switching unset, or give fewer primes."));
  }
}

}  // namespace

Parameters choose_parameters(const Options& options) {
  validate(options);
  const Found found = search(options);
  if (!found) throw ParameterError(explain_failure(options));
  if (options.moduli.q_bits && options.guard) check_usable(found->parameters);
  return found->parameters;
}

}  // namespace cyclotome::ckks
