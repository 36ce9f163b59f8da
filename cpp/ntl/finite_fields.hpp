// Finite fields of prime characteristic below 2^60. A polynomial is its coefficients, lowest first.
#pragma once

#include <NTL/lzz_pX.h>

#include <vector>

namespace cyclotome::ntl {

using Words = std::vector<long>;

inline constexpr long kMaxFieldDegree = 128;

// Each of these throws std::invalid_argument unless p is a prime, and `field` is monic.
bool is_irreducible(long p, const Words& field);
// The elements c[j] for which the sum of c[j] * x^(p^j) has the digits matrix * digits(x).
std::vector<Words> linearize(long p, const Words& field, const std::vector<Words>& matrix);
void require_prime(long p);

// The rest work under NTL's current modulus.

NTL::zz_pX to_polynomial(const Words& coefficients);

// Some irreducible factor of Phi_m, whose factors have this degree.
NTL::zz_pX cyclotomic_factor(long m, long degree);

// The root of `field` modulo that factor whose coefficients, from the highest, are least.
NTL::zz_pX least_root(const NTL::zz_pX& field, const NTL::zz_pX& factor, long m);

}  // namespace cyclotome::ntl
