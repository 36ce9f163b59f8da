// Primes and roots of unity.
#pragma once

#include <optional>
#include <vector>

#include "arith/modulus.hpp"

namespace cyclotome {

// Exact up to 2^60.
bool is_prime(u64 candidate);

// The distinct prime factors in ascending order, by trial division.
std::vector<u64> prime_factors(u64 value);

// The prime that t is a power of, if there is one.
std::optional<u64> prime_base(u64 t);

// The multiplicative order of a unit, given a small multiple of it.
u64 order(u64 unit, const Modulus& modulus, u64 multiple);

// The largest prime p = 1 mod step with low <= p < high.
std::optional<u64> largest_prime(u64 low, u64 high, u64 step);

// The smallest primitive root of unity of this order, which must divide prime - 1.
u64 smallest_root(const Modulus& prime, u64 order);

// The lowest `bits` bits of value in reverse order, for bits up to 32.
u32 reverse_bits(u32 value, int bits);

}  // namespace cyclotome
