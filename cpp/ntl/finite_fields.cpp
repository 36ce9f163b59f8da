#include "ntl/finite_fields.hpp"

#include <NTL/lzz_pEXFactoring.h>
#include <NTL/lzz_pXFactoring.h>
#include <NTL/mat_lzz_pE.h>

#include <algorithm>
#include <utility>

#include "ntl/cyclotomic.hpp"
#include "ntl/limits.hpp"

namespace cyclotome::ntl {
namespace {

using NTL::zz_p;
using NTL::zz_pX;

// Up to this size in bits, a field is quicker to build than Phi_m is to split.
constexpr long kSmallFieldBits = 1024;

zz_pX checked_field(const Words& field) {
  require_within("the field's degree", std::ssize(field) - 1, 1, kMaxFieldDegree);
  if (field.back() != 1) throw std::invalid_argument("the field's polynomial is not monic");
  return to_polynomial(field);
}

// The sum of X^(start * step^i) over i < count, modulo X^m - 1.
zz_pX period(long start, long step, long count, long m) {
  zz_pX sum;
  sum.SetLength(m);
  for (long i = 0; i < count; ++i, start = NTL::MulMod(start, step, m)) sum[start] += 1;
  sum.normalize();
  return sum;
}

// The minimal polynomial of an element of order m, in a field that is built for it.
zz_pX factor_by_root(long m, long degree) {
  const NTL::zz_pXModulus field(NTL::BuildIrred_zz_pX(degree));
  const NTL::ZZ cofactor = (NTL::power_ZZ(zz_p::modulus(), degree) - 1) / m;
  while (true) {
    const zz_pX root = NTL::PowerMod(NTL::random_zz_pX(degree), cofactor, field);
    const auto is_of_lower_order = [&](long prime) {
      return NTL::IsOne(NTL::PowerMod(root, m / prime, field)) != 0;
    };
    if (NTL::IsZero(root) == 0 && std::ranges::none_of(prime_factors(m), is_of_lower_order)) {
      return NTL::IrredPolyMod(root, field);
    }
  }
}

// A trace holds an element of Z_p in each slot. So about half the factors divide a random trace T
// for p = 2, and T^((p - 1) / 2) - 1 for odd p (Cantor and Zassenhaus).
zz_pX factor_by_splitting(long m, long degree) {
  const long p = zz_p::modulus();
  auto part = NTL::conv<zz_pX>(CyclotomicRing(m).modulus());
  while (NTL::deg(part) > degree) {
    zz_pX trace;
    trace.SetLength(m);
    std::vector<bool> seen(m);
    for (long start = 0; start < m; ++start) {
      const zz_p weight = NTL::random_zz_p();
      for (long j = start; !seen[j]; j = NTL::MulMod(j, p % m, m)) {
        seen[j] = true;
        trace[j] = weight;
      }
    }
    trace.normalize();
    trace %= part;
    if (p > 2) trace = NTL::PowerMod(trace, (p - 1) / 2, NTL::zz_pXModulus(part)) - 1;
    const zz_pX divisor = NTL::GCD(trace, part);
    if (NTL::deg(divisor) == 0 || NTL::deg(divisor) == NTL::deg(part)) continue;
    part = 2 * NTL::deg(divisor) <= NTL::deg(part) ? divisor : part / divisor;
  }
  return part;
}

}  // namespace

void require_prime(long p) {
  require_within("p", p, 2, NTL_SP_BOUND - 1);
  if (NTL::ProbPrime(p) == 0) throw std::invalid_argument("p is not a prime");
}

zz_pX to_polynomial(const Words& coefficients) {
  zz_pX a;
  a.SetLength(std::ssize(coefficients));
  std::ranges::transform(coefficients, a.rep.begin(), [](long c) { return zz_p(c); });
  a.normalize();
  return a;
}

bool is_irreducible(long p, const Words& field) {
  require_prime(p);
  const NTL::zz_pPush modulus(p);
  return NTL::DetIrredTest(checked_field(field)) != 0;
}

// Row j of Moore's matrix holds the basis to the power p^j.
std::vector<Words> linearize(long p, const Words& field, const std::vector<Words>& matrix) {
  if (!is_irreducible(p, field)) throw std::invalid_argument("the polynomial is reducible");
  const long k = std::ssize(field) - 1;
  const auto is_long_enough = [k](const auto& row) { return std::ssize(row) == k; };
  if (!is_long_enough(matrix) || !std::ranges::all_of(matrix, is_long_enough)) {
    throw std::invalid_argument("the matrix is not k by k");
  }
  const NTL::zz_pPush modulus(p);
  const NTL::zz_pEPush extension(to_polynomial(field));
  NTL::mat_zz_pE moore(NTL::INIT_SIZE, k, k);
  NTL::vec_zz_pE images(NTL::INIT_SIZE, k);
  auto x = NTL::conv<NTL::zz_pE>(zz_pX(NTL::INIT_MONO, 1));
  for (long j = 0; j < k; ++j, x = NTL::power(x, p)) {
    Words column;
    for (long i = 0; i < k; ++i) {
      moore[j][i] = i == 0 ? NTL::zz_pE(1) : moore[j][i - 1] * x;
      column.push_back(matrix[i][j]);
    }
    images[j] = NTL::conv<NTL::zz_pE>(to_polynomial(column));
  }
  NTL::zz_pE determinant;
  NTL::vec_zz_pE solution;
  NTL::solve(determinant, solution, moore, images);
  std::vector<Words> elements(k);
  for (long j = 0; j < k; ++j) {
    for (long i = 0; i < k; ++i)
      elements[j].push_back(NTL::rep(NTL::coeff(NTL::rep(solution[j]), i)));
  }
  return elements;
}

zz_pX cyclotomic_factor(long m, long degree) {
  const bool small = degree * NTL::NumBits(zz_p::modulus()) <= kSmallFieldBits;
  return small ? factor_by_root(m, degree) : factor_by_splitting(m, degree);
}

// A random trace generates the subfield. The root is found there, where arithmetic is cheap.
zz_pX least_root(const zz_pX& field, const zz_pX& factor, long m) {
  const long p = zz_p::modulus();
  const long k = NTL::deg(field);
  const NTL::zz_pXModulus slot(factor);
  const long step = NTL::PowerMod(p % m, k, m);
  zz_pX generator;
  zz_pX minimal;
  while (NTL::deg(minimal) < k) {
    const zz_pX trace = period(NTL::RandomBnd(m), step, NTL::deg(factor) / k, m) % slot;
    generator += trace * NTL::random_zz_p();
    minimal = NTL::IrredPolyMod(generator, slot, k);
  }

  const NTL::zz_pEPush extension(minimal);
  NTL::zz_pE root = NTL::FindRoot(NTL::conv<NTL::zz_pEX>(field));
  const auto from_the_highest = [&](const zz_pX& a) {
    Words digits;
    for (long i = NTL::deg(factor); i-- > 0;) digits.push_back(NTL::rep(NTL::coeff(a, i)));
    return digits;
  };
  std::vector<zz_pX> conjugates;
  for (long j = 0; j < k; ++j, root = NTL::power(root, p)) {
    conjugates.push_back(NTL::CompMod(NTL::rep(root), generator, slot));
  }
  return std::ranges::min(conjugates, {}, from_the_highest);
}

}  // namespace cyclotome::ntl
