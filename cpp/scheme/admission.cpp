#include "scheme/admission.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "scheme/noise.hpp"
#include "scheme/ring_choice.hpp"
#include "scheme/ring_search.hpp"
#include "scheme/security.hpp"

namespace cyclotome {
namespace {

void check(bool holds, const char* fault) {
  if (!holds) throw ParameterError(fault);
}

bool has_sizes(std::span<const u64> primes, const std::optional<std::vector<i64>>& sizes) {
  const auto bits = [](u64 prime) { return static_cast<i64>(std::bit_width(prime)); };
  return !sizes || std::ranges::equal(primes, *sizes, {}, bits);
}

void check_primes(const Parameters& parameters) {
  const Options& options = parameters.options;
  const std::vector<u64>& q = parameters.chain.q;
  const std::vector<u64>& p = parameters.p();
  check(!q.empty() && std::max(q.size(), p.size()) <= kMaxPrimes,
        "Q has from 1 to 256 primes, and P at most 256");
  std::set<u64> seen;
  for (const std::vector<u64>* primes : {&q, &p}) {
    for (const u64 prime : *primes) {
      if (prime >> (kMinPrimeBits - 1) == 0 || prime >> Modulus::kMaxBits != 0 ||
          prime % parameters.ring.prime_step != 1 || !is_prime(prime)) {
        throw ParameterError(text("the modulus ", prime,
                                  " is not a prime of 10 to 60 bits that is ", "1 modulo ",
                                  parameters.ring.prime_step));
      }
      check(seen.insert(prime).second && parameters.t() % prime != 0,
            "a prime comes twice, or divides t");
    }
  }
  check(has_sizes(q, options.q_bits) && has_sizes(p, options.p_bits),
        "the primes do not have the sizes that q_bits and p_bits give");
  if (!options.security) return;
  const int limit = modulus_limit(parameters.ring.n, *options.security);
  if (total_bits(parameters) > limit) {
    throw ParameterError(text("it claims ", *options.security, "-bit security, but has ",
                              total_bits(parameters), " modulus bits where n=", parameters.ring.n,
                              " allows ", limit));
  }
}

void check_keys(const Parameters& parameters) {
  const std::vector<u64>& q = parameters.chain.q;
  const KeyPlan& first = parameters.keys[0];
  check(first.reach == q.size(), "the first keys serve all the primes");
  for (const auto& [reach, special, shape] : parameters.keys) {
    check(shape.digits >= 1 && shape.digits <= reach && reach <= q.size(),
          "each digit needs a prime");
    const bool single =
        special.empty() ? shape.digits == reach && shape.key_digits == 0 : shape.base_bits == 0;
    check(single && shape.base_bits >= 0 && shape.base_bits <= Modulus::kMaxBits &&
              shape.key_digits <= reach + special.size(),
          "the keys' digits fit no method");
    // Any other prime would escape the security limit.
    std::set<u64> idle(q.begin() + static_cast<ptrdiff_t>(reach), q.end());
    idle.insert(first.special.begin(), first.special.end());
    check(std::ranges::all_of(special, [&](u64 prime) { return idle.erase(prime) == 1; }),
          "the second keys' special primes are those of P, and those that Q has dropped");
  }
  const Options& options = parameters.options;
  check(options.bv ? first.special.empty() : !options.digits || !first.special.empty(),
        "the keys are not those of the method");
  check(std::cmp_less_equal(first.shape.digits, options.digits.value_or(kMaxPrimes)),
        "the keys have more digits than the method");
}

std::vector<size_t> find_levels(const Parameters& parameters,
                                std::span<const std::vector<u64>> levels) {
  const Chain& chain = parameters.chain;
  const Ladder ladder(chain.q, chain.packed);
  std::vector<size_t> rungs;
  for (const std::vector<u64>& level : levels) {
    PrimeSet primes;
    for (size_t i = 0; i < chain.q.size(); ++i)
      primes[i] = std::ranges::count(level, chain.q[i]) > 0;
    const size_t rung = primes.count() == level.size() ? ladder.find(primes) : 0;
    check(rung > 0 && (rungs.empty() || rung < rungs.back()), "the levels do not descend in Q");
    rungs.push_back(rung);
  }
  const Options& options = parameters.options;
  check(!rungs.empty() && (options.dynamic || rungs[0] == ladder.top()), "the top level is not Q");
  check(
      options.scheme == Scheme::kBgv || (rungs.size() == 1 && !chain.packed && !chain.drops_first),
      "BFV has no levels");
  check(options.packed_levels.value_or(chain.packed) == chain.packed,
        "the levels are not packed as asked");
  return rungs;
}

}  // namespace

Parameters admit(Parameters parameters, std::span<const std::vector<u64>> levels) {
  const Options& options = parameters.options;
  validate(options);
  check(!parameters.keys.empty() && parameters.keys.size() <= (options.second_key ? 2 : 1),
        "there is one set of keys, or two with second_key");
  check(options.given_ring().value_or(parameters.ring.m) == parameters.ring.m,
        "the ring is not the one that n or m gives");
  check_slots(options, parameters.ring.m);
  check(options.depth ? std::cmp_equal(*options.depth, parameters.depth)
                      : parameters.depth <= kMaxPrimes * Modulus::kMaxBits,
        "the depth is impossible");
  check_primes(parameters);
  check_keys(parameters);
  parameters.chain.levels = find_levels(parameters, levels);
  const NoiseModel model(parameters);
  check(std::min(model.budget(model.fresh_public()), model.budget(model.fresh_secret())) > 0,
        "Q is too small for a fresh ciphertext");
  return parameters;
}

std::vector<std::vector<u64>> level_primes(const Chain& chain) {
  const Ladder ladder(chain.q, chain.packed);
  std::vector<std::vector<u64>> levels;
  for (const size_t rung : chain.levels) levels.push_back(members(chain.q, ladder.primes(rung)));
  return levels;
}

}  // namespace cyclotome
