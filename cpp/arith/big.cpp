#include "arith/big.hpp"

#include <gmp.h>

#include <algorithm>
#include <utility>

#include "arith/modulus.hpp"

namespace cyclotome {
namespace {

static_assert(GMP_NUMB_BITS == 64 && sizeof(mp_limb_t) == sizeof(u64), "a limb must be a word");

// A natural number of a fixed length, which is wiped when it is released. The limbs are not GMP's
// own, since GMP ends the process where it cannot allocate.
class Big {
 public:
  explicit Big(size_t words) : row_(words, Secrecy::kSecret) { set(0); }

  mp_limb_t* limbs() { return reinterpret_cast<mp_limb_t*>(row_.data()); }
  mp_size_t length() const { return static_cast<mp_size_t>(row_.size()); }
  // A view for the functions of GMP that only read.
  mpz_srcptr integer() { return mpz_roinit_n(view_, limbs(), length()); }

  void set(u64 word) {
    std::ranges::fill(row_.words(), 0);
    row_[0] = word;
  }

  void set_product(std::span<const u64> factors) {
    set(1);
    for (const u64 factor : factors) mpn_mul_1(limbs(), limbs(), length(), factor);
  }

 private:
  Row row_;
  mpz_t view_{};
};

}  // namespace

int product_bits(std::span<const u64> factors) {
  Big product(factors.size() + 1);
  product.set_product(factors);
  return static_cast<int>(mpz_sizeinbase(product.integer(), 2));
}

double log2_product(std::span<const u64> factors) {
  double sum = 0;
  for (const u64 factor : factors) sum += std::log2(static_cast<double>(factor));
  return sum;
}

double log2_largest_quotient(std::span<const u64> primes, std::span<const SharedRow> rows,
                             u64 divisor) {
  const size_t count = primes.size();
  const size_t words = count + 2;  // room for the CRT sum
  Big product(words);
  product.set_product(primes);
  const mp_size_t length = product.length();
  const auto used = static_cast<mp_size_t>(mpz_size(product.integer()));

  // The CRT basis: units[i] is 1 modulo primes[i] and 0 modulo the others.
  std::vector<Big> units;
  for (const u64 prime : primes) {
    mp_limb_t* unit = units.emplace_back(words).limbs();
    mpn_divexact_1(unit, product.limbs(), length, prime);
    mpn_mul_1(unit, unit, length, Modulus(prime).inverse(mpn_mod_1(unit, length, prime)));
  }

  Big sum(words);
  Big quotient(words);
  Big value(words);
  Big negated(words);
  Big largest(words);
  for (size_t j = 0; j < rows[0]->size(); ++j) {
    sum.set(0);
    for (size_t i = 0; i < count; ++i) {
      mpn_addmul_1(sum.limbs(), units[i].limbs(), length, (*rows[i])[j]);
    }
    value.set(0);
    mpn_tdiv_qr(quotient.limbs(), value.limbs(), 0, sum.limbs(), length, product.limbs(), used);
    mpn_sub_n(negated.limbs(), product.limbs(), value.limbs(), length);
    const bool negative = mpn_cmp(negated.limbs(), value.limbs(), length) < 0;
    // Ties round down, which leaves the remainder in (-divisor/2, divisor/2].
    Big& size = negative ? negated : value;
    mpn_add_1(size.limbs(), size.limbs(), length, negative ? divisor / 2 : (divisor - 1) / 2);
    mpn_divrem_1(size.limbs(), 0, size.limbs(), length, divisor);
    if (mpn_cmp(size.limbs(), largest.limbs(), length) > 0) std::swap(largest, size);
  }
  if (mpn_zero_p(largest.limbs(), length) != 0) return 0;
  long exponent = 0;
  const double mantissa = mpz_get_d_2exp(&exponent, largest.integer());
  return std::log2(mantissa) + static_cast<double>(exponent);
}

}  // namespace cyclotome
