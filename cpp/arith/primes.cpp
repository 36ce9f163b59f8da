#include "arith/primes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

// No composite below 3.8e18 is a strong pseudoprime to all of these (Jiang and Deng, 2014).
constexpr std::array<u64, 9> kWitnesses = {2, 3, 5, 7, 11, 13, 17, 19, 23};

bool passes_miller_rabin(const Modulus& candidate, u64 witness) {
  const u64 minus_one = candidate.value() - 1;
  const int twos = std::countr_zero(minus_one);
  u64 power = candidate.pow(witness, minus_one >> twos);
  if (power == 1) return true;
  for (int i = 0; i < twos; ++i, power = candidate.multiply(power, power)) {
    if (power == minus_one) return true;
  }
  return false;
}

}  // namespace

std::vector<u64> prime_factors(u64 value) {
  std::vector<u64> factors;
  for (u64 divisor = 2; divisor * divisor <= value; ++divisor) {
    if (value % divisor == 0) factors.push_back(divisor);
    while (value % divisor == 0) value /= divisor;
  }
  if (value > 1) factors.push_back(value);
  return factors;
}

// t is a power of its integer root, for some exponent.
std::optional<u64> prime_base(u64 t) {
  for (int exponent = 1; t >> exponent > 0; ++exponent) {
    const u64 root =
        exponent == 1 ? t : std::llround(std::pow(static_cast<double>(t), 1.0 / exponent));
    u128 power = 1;
    for (int i = 0; i < exponent && power <= t; ++i) power *= root;
    if (power == t && is_prime(root)) return root;
  }
  return std::nullopt;
}

u64 order(u64 unit, const Modulus& modulus, u64 multiple) {
  for (const u64 prime : prime_factors(multiple)) {
    while (multiple % prime == 0 && modulus.pow(modulus.reduce(unit), multiple / prime) == 1) {
      multiple /= prime;
    }
  }
  return multiple;
}

bool is_prime(u64 candidate) {
  if (candidate < 2) return false;
  for (const u64 witness : kWitnesses) {
    if (candidate % witness == 0) return candidate == witness;
  }
  const Modulus modulus(candidate);
  return std::ranges::all_of(kWitnesses,
                             [&](u64 witness) { return passes_miller_rabin(modulus, witness); });
}

std::optional<u64> largest_prime(u64 low, u64 high, u64 step) {
  if (high < 2) return std::nullopt;
  for (u64 multiple = (high - 2) / step; multiple > 0 && (multiple * step) + 1 >= low; --multiple) {
    if (is_prime((multiple * step) + 1)) return (multiple * step) + 1;
  }
  return std::nullopt;
}

u64 smallest_root(const Modulus& prime, u64 order) {
  require(is_prime(prime.value()) && (prime.value() - 1) % order == 0,
          "a transform needs a prime that is 1 modulo m");
  const std::vector<u64> factors = prime_factors(order);
  const auto is_primitive = [&](u64 root) {
    return std::ranges::none_of(factors, [&](u64 p) { return prime.pow(root, order / p) == 1; });
  };
  u64 root = 1;
  for (u64 base = 2; !is_primitive(root); ++base) {
    root = prime.pow(base, (prime.value() - 1) / order);
  }

  // If 4 divides the order, primitive roots are odd powers, and come in pairs x and -x.
  const bool has_pairs = order % 4 == 0;
  const u64 step = has_pairs ? prime.multiply(root, root) : root;
  // Several powers advance side by side, as each product has to wait for the one before it.
  std::array<u64, 4> powers = {root};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = prime.multiply(powers[i - 1], step);
  const u64 stride = prime.pow(step, powers.size());
  u64 smallest = root;
  for (u64 seen = 0; seen < (has_pairs ? order / 4 : order); seen += powers.size()) {
    for (u64& power : powers) {
      const u64 candidate = has_pairs ? std::min(power, prime.value() - power) : power;
      if (candidate < smallest && is_primitive(candidate)) smallest = candidate;
      power = prime.multiply(power, stride);
    }
  }
  return smallest;
}

u32 reverse_bits(u32 value, int bits) {
  value = __builtin_bswap32(value);
  value = ((value & 0x0f0f0f0fU) << 4) | ((value >> 4) & 0x0f0f0f0fU);
  value = ((value & 0x33333333U) << 2) | ((value >> 2) & 0x33333333U);
  value = ((value & 0x55555555U) << 1) | ((value >> 1) & 0x55555555U);
  return static_cast<u32>((u64{value} << bits) >> 32);
}

}  // namespace cyclotome
