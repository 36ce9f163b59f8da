#include "ntl/cyclotomic.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

#include "ntl/limits.hpp"

namespace cyclotome::ntl {

std::vector<long> prime_factors(long m) {
  std::vector<long> primes;
  for (long p = 2; p * p <= m; ++p) {
    if (m % p == 0) primes.push_back(p);
    while (m % p == 0) m /= p;
  }
  if (m > 1) primes.push_back(m);
  return primes;
}

namespace {

long coefficient_bytes(const NTL::ZZX& a) { return (NTL::MaxBits(a) + 7) / 8; }

// Multiplies a truncated power series by 1 - X^d for each d in `above`, and divides it by the same
// for each d in `below`.
void scale_series(NTL::vec_ZZ& series, const std::vector<long>& above,
                  const std::vector<long>& below) {
  const long length = series.length();
  for (const long d : above) {
    for (long i = length - 1; i >= d; --i) series[i] -= series[i - d];
  }
  for (const long d : below) {
    for (long i = d; i < length; ++i) series[i] += series[i - d];
  }
}

}  // namespace

CyclotomicRing::CyclotomicRing(long m) : m_(m), degree_(m), numerator_{m} {
  require_within("m", m, 1, kMaxIndex);
  for (const long p : prime_factors(m)) {
    degree_ -= degree_ / p;
    // One more prime in m/d flips the sign of mu.
    const std::vector<long> below = denominator_;
    for (const long d : numerator_) denominator_.push_back(d / p);
    for (const long d : below) numerator_.push_back(d / p);
  }
}

NTL::ZZX CyclotomicRing::modulus() const {
  const NTL::ZZX top(NTL::INIT_MONO, degree_);
  return top - reduce(top);
}

NTL::ZZX CyclotomicRing::reduce(const NTL::ZZX& a) const { return remainder(fold(a, 1)); }

NTL::ZZX CyclotomicRing::multiply(const NTL::ZZX& a, const NTL::ZZX& b) const {
  require_room(std::max(m_, a.rep.length() + b.rep.length()),
               coefficient_bytes(a) + coefficient_bytes(b));
  return reduce(a * b);
}

NTL::ZZX CyclotomicRing::automorphism(const NTL::ZZX& a, long k) const {
  const long exponent = ((k % m_) + m_) % m_;
  if (std::gcd(exponent, m_) != 1) {
    throw std::invalid_argument("X -> X^k needs k coprime to m = " + std::to_string(m_) +
                                ", but k is " + std::to_string(k));
  }
  return remainder(fold(a, exponent));
}

NTL::vec_ZZ CyclotomicRing::fold(const NTL::ZZX& a, long k) const {
  require_room(m_, coefficient_bytes(a));
  NTL::vec_ZZ folded(NTL::INIT_SIZE, m_);
  long power = 0;
  for (const NTL::ZZ& coefficient : a.rep) {
    folded[power] += coefficient;
    power = (power + k) % m_;
  }
  return folded;
}

// Phi_m is palindromic, so the reversed quotient is the start of the series reverse(a) / Phi_m.
// Both that and quotient * Phi_m take O(m) additions for each binomial factor of Phi_m.
NTL::ZZX CyclotomicRing::remainder(const NTL::vec_ZZ& a) const {
  NTL::vec_ZZ reversed(NTL::INIT_SIZE, m_ - degree_);
  const long length = reversed.length();
  for (long i = 0; i < length; ++i) reversed[i] = a[m_ - 1 - i];
  scale_series(reversed, denominator_, numerator_);

  NTL::vec_ZZ multiple(NTL::INIT_SIZE, degree_);
  for (long i = 0; i < std::min(length, degree_); ++i) multiple[i] = reversed[length - 1 - i];
  scale_series(multiple, numerator_, denominator_);

  NTL::ZZX result;
  result.SetLength(degree_);
  for (long i = 0; i < degree_; ++i) NTL::sub(result[i], a[i], multiple[i]);
  result.normalize();
  return result;
}

}  // namespace cyclotome::ntl
