#include "exact/parameters/ring_choice.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "exact/parameters/hypercube.hpp"
#include "model/security.hpp"

namespace cyclotome::exact {
namespace {

constexpr size_t kDenseSlotDegree = 48;
constexpr size_t kWorkBesideTransforms = 12;  // for each transform of a key switch

struct Splitting {
  u32 n = 1;
  u32 degree = 1;  // of a slot, or 0 if the prime divides m
};

// phi(m) and the order of the prime modulo m, for every m, by a sieve over the prime powers.
std::vector<Splitting> splittings(u64 prime) {
  std::vector<Splitting> all(kMaxChosenIndex + 1);
  std::vector<bool> composite(all.size());
  for (u64 base = 2; base < all.size(); ++base) {
    if (composite[base]) continue;
    for (u64 power = base; power < all.size(); power *= base) {
      const u64 degree = base == prime ? 0 : order(prime, Modulus(power), power - (power / base));
      for (u64 m = power; m < all.size(); m += power) {
        composite[m] = true;
        all[m].n *= power == base ? base - 1 : base;
        all[m].degree = std::lcm(all[m].degree, degree);
      }
    }
  }
  return all;
}

}  // namespace

void check_slots(const Options& options, u64 m) {
  if (!options.ring.slots && !options.ring.field_degree) return;
  const auto t = static_cast<u64>(options.t);
  const char* const advice = "Leave n and m unset to get a ring that fits.";
  const u64 prime = slot_prime(m, t);
  if (prime == 0) {
    throw ParameterError(
        text("t=", t, " gives no slots at m=", m, ", as the two share a factor. ", advice));
  }
  const size_t degree = hypercube(m, prime).degree;
  if (options.ring.field_degree && degree % *options.ring.field_degree != 0) {
    throw ParameterError(text("The field GF(", t, "^", *options.ring.field_degree,
                              ") does not fit m=", m, ": its slots are GF(", t, "^", degree,
                              "), and the degree ", *options.ring.field_degree, " does not divide ",
                              degree, ". ", advice));
  }
  if (options.ring.slots && std::cmp_less(ring_degree(m) / degree, *options.ring.slots)) {
    throw ParameterError(text("t=", t, " gives ", ring_degree(m) / degree, " slots at m=", m,
                              ", and not ", *options.ring.slots, ". ", advice));
  }
}

std::vector<RingShape> rings_with_slots(const Options& options, bool dense) {
  const auto field_degree = static_cast<size_t>(options.ring.field_degree.value_or(1));
  const size_t max_degree = dense ? std::max(4 * field_degree, kDenseSlotDegree) : kMaxDegree;
  const size_t min_degree =
      options.moduli.security || !options.ring.slots ? kMinSecureDegree : kMinDegree;
  const std::vector<Splitting> all = splittings(prime_base(options.t).value_or(0));
  std::vector<u32> fitting;
  for (u32 m = 3; m < all.size(); ++m) {
    const auto [n, degree] = all[m];
    // Twice an odd m is the same ring.
    if (m % 4 != 2 && n >= min_degree && n <= kMaxDegree && degree > 0 && degree <= max_degree &&
        degree % field_degree == 0 && n / degree >= options.ring.slots.value_or(1)) {
      fitting.push_back(m);
    }
  }
  // By descending degree. Of equally fast rings of one degree, the one with the most slots is kept.
  std::ranges::sort(fitting, {},
                    [&](u32 m) { return std::tuple(kMaxDegree - all[m].n, all[m].degree, m); });

  std::vector<RingShape> rings;
  size_t min_cost = ~size_t{0};
  for (const u32 m : fitting) {
    // No transform is faster than that of a power of two.
    const size_t n = all[m].n;
    if (n * (std::bit_width(n) - 1 + kWorkBesideTransforms) >= min_cost) continue;
    const RingShape ring = ring_shape(m);
    const size_t cost = n * (ring.transform_cost + kWorkBesideTransforms);
    if (cost >= min_cost) continue;
    if (!rings.empty() && rings.back().n == n) rings.pop_back();
    rings.push_back(ring);
    min_cost = cost;
  }
  std::ranges::reverse(rings);
  return rings;
}

}  // namespace cyclotome::exact
