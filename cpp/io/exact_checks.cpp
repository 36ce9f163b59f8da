#include "io/exact_checks.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <utility>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "exact/parameters/ring_choice.hpp"
#include "model/security.hpp"

namespace cyclotome::exact {
namespace {

template <class Fault = ParameterError>
void check(bool holds, const char* fault) {
  if (!holds) throw Fault(fault);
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
  check(has_sizes(q, options.moduli.q_bits) && has_sizes(p, options.moduli.p_bits),
        "the primes do not have the sizes that q_bits and p_bits give");
  if (!options.moduli.security) return;
  const int limit = modulus_limit(parameters.ring.n, *options.moduli.security);
  if (parameters.total_bits() > limit) {
    throw ParameterError(text("it claims ", *options.moduli.security, "-bit security, but has ",
                              parameters.total_bits(), " modulus bits where n=", parameters.ring.n,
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
    std::set<u64> available(q.begin() + static_cast<ptrdiff_t>(reach), q.end());
    available.insert(first.special.begin(), first.special.end());
    check(std::ranges::all_of(special, [&](u64 prime) { return available.erase(prime) == 1; }),
          "the second keys' special primes are those of P, and those that Q has dropped");
  }
  const Options& options = parameters.options;
  check(options.keys.bv ? first.special.empty() : !options.keys.digits || !first.special.empty(),
        "the keys are not those of the method");
  check(std::cmp_less_equal(first.shape.digits, options.keys.digits.value_or(kMaxPrimes)),
        "the keys have more digits than the method");
}

std::vector<size_t> find_levels(const Parameters& parameters,
                                std::span<const std::vector<u64>> levels) {
  const Chain& chain = parameters.chain;
  const Ladder ladder(chain);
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
  check(!rungs.empty() && (options.bgv.dynamic || rungs[0] == ladder.top()),
        "the top level is not Q");
  check(
      options.scheme == Scheme::kBgv || (rungs.size() == 1 && !chain.packed && !chain.drops_first),
      "BFV has no levels");
  check(options.bgv.packed_levels.value_or(chain.packed) == chain.packed,
        "the levels are not packed as asked");
  return rungs;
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
  check_primes(parameters);
  check_keys(parameters);
  parameters.chain.levels = find_levels(parameters, levels);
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
  expect(x.bound >= 0 &&
             (options.noise.guard ? model.budget(x) > 0 : x.bound <= 2 * NoiseModel::kMaxBound),
         "its noise bound is impossible");
  expect(x.level <= model.levels().size() && (bgv || !x.multiplied) &&
             (options.bgv.dynamic || !x.off_schedule),
         "its level is impossible");
  return x;
}

}  // namespace cyclotome::exact
