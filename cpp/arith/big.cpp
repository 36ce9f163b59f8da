#include "arith/big.hpp"

#include <gmp.h>

#include <cmath>
#include <memory>
#include <vector>

#include "arith/modulus.hpp"
#include "base/row.hpp"

namespace cyclotome {
namespace {

static_assert(sizeof(unsigned long) == sizeof(u64), "GMP's word functions must take 64 bits");

// An integer with its room taken at once, so that its limbs never move and can be wiped.
class Big {
 public:
  explicit Big(size_t words) : words_(words + 2) { mpz_init2(value_, 64 * words_); }
  Big(const Big&) = delete;
  Big& operator=(const Big&) = delete;
  ~Big() {
    wipe(mpz_limbs_modify(value_, 1), words_ * sizeof(u64));
    mpz_clear(value_);
  }

  mpz_ptr get() { return value_; }

  void set_product(std::span<const u64> factors) {
    mpz_set_ui(value_, 1);
    for (const u64 factor : factors) mpz_mul_ui(value_, value_, factor);
  }

 private:
  size_t words_;
  mpz_t value_{};
};

}  // namespace

int product_bits(std::span<const u64> factors) {
  Big product(factors.size());
  product.set_product(factors);
  return static_cast<int>(mpz_sizeinbase(product.get(), 2));
}

double log2_product(std::span<const u64> factors) {
  double sum = 0;
  for (const u64 factor : factors) sum += std::log2(static_cast<double>(factor));
  return sum;
}

double log2_largest_quotient(std::span<const u64> primes, std::span<const SharedRow> rows,
                             u64 divisor) {
  const size_t count = primes.size();
  Big product(count);
  product.set_product(primes);

  // units[i] is 1 modulo primes[i] and 0 modulo the others.
  std::vector<std::unique_ptr<Big>> units;
  for (const u64 prime : primes) {
    mpz_ptr unit = units.emplace_back(std::make_unique<Big>(count))->get();
    mpz_divexact_ui(unit, product.get(), prime);
    mpz_mul_ui(unit, unit, Modulus(prime).inverse(mpz_fdiv_ui(unit, prime)));
  }

  Big value(count + 2);
  Big negated(count + 2);
  Big largest(count + 2);
  for (size_t j = 0; j < rows[0]->size(); ++j) {
    mpz_set_ui(value.get(), 0);
    for (size_t i = 0; i < count; ++i) mpz_addmul_ui(value.get(), units[i]->get(), (*rows[i])[j]);
    mpz_mod(value.get(), value.get(), product.get());
    mpz_sub(negated.get(), value.get(), product.get());
    if (mpz_cmpabs(negated.get(), value.get()) < 0) mpz_set(value.get(), negated.get());
    // Ties round down, which leaves the remainder in (-divisor/2, divisor/2].
    mpz_add_ui(value.get(), value.get(), (divisor - 1) / 2);
    mpz_fdiv_q_ui(value.get(), value.get(), divisor);
    if (mpz_cmpabs(value.get(), largest.get()) > 0) mpz_abs(largest.get(), value.get());
  }
  if (mpz_sgn(largest.get()) == 0) return 0;
  long exponent = 0;
  const double mantissa = mpz_get_d_2exp(&exponent, largest.get());
  return std::log2(mantissa) + static_cast<double>(exponent);
}

}  // namespace cyclotome
