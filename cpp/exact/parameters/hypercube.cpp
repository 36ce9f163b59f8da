#include "exact/parameters/hypercube.hpp"

#include <algorithm>
#include <numeric>

#include "arith/primes.hpp"
#include "ring/factors.hpp"

namespace cyclotome::exact {

// Z_m^* is the product of the Z_(m_i)^*. The m_i in which p has the largest order is handled first,
// and gives the last axis. Each later group is divided by those powers of p that are 1 modulo all
// earlier m_i (Halevi and Shoup, Bootstrapping for HElib).
Hypercube hypercube(u64 m, u64 prime) {
  std::vector<Factor> factors = factorize(m);
  const auto order_in = [&](const Factor& x) { return order(prime, Modulus(x.power), x.degree); };
  std::ranges::sort(factors, {}, &Factor::power);
  const auto first = std::ranges::max_element(
      factors, {}, [&](const Factor& x) { return std::pair(order_in(x), x.power); });
  std::rotate(factors.begin(), first, first + 1);

  Hypercube cube{{}, 1};
  for (const Factor& factor : factors) {
    const Modulus modulus(factor.power);
    const u64 rest = m / factor.power;
    const auto add_axis = [&](size_t length, u64 generator) {
      const u64 lifted = 1 + (rest * modulus.divide(generator - 1, rest));
      if (length > 1) cube.axes.push_back({length, lifted});
    };
    const size_t share = std::lcm(cube.degree, order_in(factor)) / cube.degree;
    const size_t length = factor.degree / share;
    if (factor.prime != 2) {
      // Where it can, the generator has the order of its axis, and so rotates it exactly.
      const u64 root = primitive_root(factor);
      add_axis(length, std::gcd(length, share) == 1 ? modulus.pow(root, share) : root);
    } else if (modulus.pow(modulus.reduce(prime), cube.degree) % 4 == 3) {
      add_axis(length, 5);
    } else if (factor.power > 2) {
      add_axis(length / 2, 5);
      add_axis(2, factor.power - 1);
    }
    cube.degree *= share;
  }
  if (cube.axes.empty()) cube.axes.push_back({1, 1});
  std::ranges::reverse(cube.axes);
  return cube;
}

u64 slot_prime(u64 m, u64 t) { return std::gcd(m, t) == 1 ? prime_base(t).value_or(0) : 0; }

}  // namespace cyclotome::exact
