#include "io/rlwe_checks.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "arith/primes.hpp"
#include "model/security.hpp"

namespace cyclotome {
namespace {

bool has_sizes(std::span<const u64> primes, const std::optional<std::vector<i64>>& sizes) {
  const auto bits = [](u64 prime) { return static_cast<i64>(std::bit_width(prime)); };
  return !sizes || std::ranges::equal(primes, *sizes, {}, bits);
}

}  // namespace

void check_primes(const RlweParameters& parameters, const ModulusOptions& moduli) {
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
      check(seen.insert(prime).second, "a prime comes twice");
    }
  }
  check(has_sizes(q, moduli.q_bits) && has_sizes(p, moduli.p_bits),
        "the primes do not have the sizes that q_bits and p_bits give");
  if (!moduli.security) return;
  const int limit = modulus_limit(parameters.ring.n, *moduli.security);
  if (parameters.total_bits() > limit) {
    throw ParameterError(text("it claims ", *moduli.security, "-bit security, but has ",
                              parameters.total_bits(), " modulus bits where n=", parameters.ring.n,
                              " allows ", limit));
  }
}

void check_keys(const RlweParameters& parameters, const KeyOptions& method) {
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
  check(method.bv ? first.special.empty() : !method.digits || !first.special.empty(),
        "the keys are not those of the method");
  check(std::cmp_less_equal(first.shape.digits, method.digits.value_or(kMaxPrimes)),
        "the keys have more digits than the method");
}

std::vector<size_t> find_levels(const Chain& chain, std::span<const std::vector<u64>> levels) {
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
  return rungs;
}

}  // namespace cyclotome
