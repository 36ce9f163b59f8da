#include "io/exact_checks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "exact/parameters/ring_choice.hpp"
#include "io/rlwe_checks.hpp"

namespace cyclotome::exact {
namespace {

void check_levels(const Parameters& parameters) {
  const Chain& chain = parameters.chain;
  const std::vector<size_t>& rungs = chain.levels;
  const Options& options = parameters.options;
  check(!rungs.empty() && (options.bgv.dynamic || rungs[0] == Ladder(chain).top()),
        "the top level is not Q");
  check(
      options.scheme == Scheme::kBgv || (rungs.size() == 1 && !chain.packed && !chain.drops_first),
      "BFV has no levels");
  check(options.bgv.packed_levels.value_or(chain.packed) == chain.packed,
        "the levels are not packed as asked");
}

}  // namespace

Parameters validate_loaded(Parameters parameters, std::span<const std::vector<u64>> levels) {
  const Options& options = parameters.options;
  validate(options);
  check(!parameters.keys.empty() && parameters.keys.size() <= (options.keys.second_key ? 2 : 1),
        "there is one set of keys, or two with second_key");
  check(options.ring.index().value_or(parameters.ring.m) == parameters.ring.m,
        "the ring is not the one that n or m gives");
  check_slots(options, parameters.ring.m);
  check(options.circuit.depth ? std::cmp_equal(*options.circuit.depth, parameters.depth)
                              : parameters.depth <= kMaxPrimes * Modulus::kMaxBits,
        "the depth is impossible");
  check_primes(parameters, options.moduli);
  check(std::ranges::none_of(joined(parameters.chain.q, parameters.p()),
                             [&](u64 prime) { return parameters.t() % prime == 0; }),
        "a prime divides t");
  check_keys(parameters, options.keys);
  parameters.chain.levels = find_levels(parameters.chain, levels);
  check_levels(parameters);
  const NoiseModel model(parameters);
  check(std::min(model.budget(model.fresh_public()), model.budget(model.fresh_secret())) > 0,
        "Q is too small for a fresh ciphertext");
  return parameters;
}

State validate_loaded(State x, const PrimeSet& primes, const NoiseModel& model) {
  const auto expect = check<FormatError>;
  const Options& options = model.parameters().options;
  const bool bgv = options.scheme == Scheme::kBgv;
  x.rung = model.ladder().find(primes);
  expect(x.rung > 0, "no ciphertext of these parameters has its primes");
  expect(x.t == model.parameters().t(), "its t is not that of the parameters");
  expect(x.parts == 2 || x.parts == 3, "a ciphertext has two or three parts");
  expect(bgv ? x.factor < x.t && std::gcd(x.factor, x.t) == 1
             : x.factor == model.factor_at(model.fresh(), x.rung),
         "its factor is impossible");
  expect(!x.has_floods || options.sharing.is_joint(), "its flags are unknown");
  expect(x.bound >= 0 &&
             (options.noise.guard ? model.budget(x) > 0 : x.bound <= 2 * NoiseModel::kMaxBound),
         "its noise bound is impossible");
  expect(x.level <= model.levels().size() && (bgv || !x.multiplied) &&
             (options.bgv.dynamic || !x.off_schedule),
         "its level is impossible");
  return x;
}

}  // namespace cyclotome::exact
