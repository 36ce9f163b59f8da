#include "io/ckks_checks.hpp"

#include <algorithm>
#include <utility>

#include "io/rlwe_checks.hpp"

namespace cyclotome::ckks {
namespace {

// Above all that the search gives, and low enough that no ratio of scales leaves the doubles.
constexpr double kMaxLoadedScale = 0x1p160;
constexpr double kMaxStepBits = 300;

bool is_scale(double scale) { return scale >= 1 && scale <= kMaxLoadedScale; }

void check_scales(const Chain& chain, const FreeScales& scales) {
  check(scales.plain.size() + 1 == chain.levels.size(), "each level has a scale");
  const Ladder ladder(chain);
  check(chain.levels[0] == ladder.top(), "the top level is not Q");
  for (size_t i = 0; i < scales.plain.size(); ++i) {
    const double plain = scales.plain[i].value_or(1);
    check(is_scale(plain) && std::floor(plain) == plain, "a plaintext's scale is impossible");
    check(ladder.log_q(chain.levels[i]) - ladder.log_q(chain.levels[i + 1]) <= kMaxStepBits,
          "a level drops too many primes");
  }
  check(is_scale(scales.last), "the last scale is impossible");
}

}  // namespace

Parameters validate_loaded(Parameters parameters, std::span<const std::vector<u64>> levels,
                           const FreeScales& scales) {
  const Options& options = parameters.options;
  validate(options);
  const RingShape& ring = parameters.ring;
  check(ring.m == 2 * ring.n && ring.n >= kMinRingDegree &&
            std::cmp_equal(options.n.value_or(ring.n), ring.n),
        "the ring is not X^n + 1 for the n of the options");
  check(parameters.keys.size() == 1 && !parameters.p().empty() &&
            parameters.keys[0].shape.key_digits == 0,
        "there is one set of keys, for hybrid key switching");
  check_primes(parameters, options.moduli);
  check_keys(parameters, options.keys);
  parameters.chain.levels = find_levels(parameters.chain, levels);
  check_scales(parameters.chain, scales);
  parameters.levels = make_levels(parameters.chain, scales);
  check(std::ranges::all_of(parameters.levels,
                            [](const Level& level) { return is_scale(level.scale.high); }),
        "a scale is impossible");
  check(parameters.depth < levels.size() &&
            std::cmp_equal(options.depth.value_or(parameters.depth), parameters.depth),
        "the depth is impossible");
  return parameters;
}

}  // namespace cyclotome::ckks
