#include "scheme/parameters.hpp"

#include <bit>
#include <utility>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "ring/cyclotomic.hpp"
#include "scheme/ring_choice.hpp"

namespace cyclotome {
namespace {

constexpr i64 kMaxDepth = 1000;
constexpr i64 kMaxSpareBits = 10000;
constexpr i64 kMaxAdditions = i64{1} << 60;

void check_range(const char* name, i64 value, i64 least, i64 most) {
  if (value < least || value > most) {
    throw ParameterError(
        text(name, "=", value, " is out of range: give a value from ", least, " to ", most, "."));
  }
}

void check_sizes(const char* name, const std::vector<i64>& sizes) {
  if (sizes.empty() || sizes.size() > kMaxPrimes) {
    throw ParameterError(
        text(name, " lists ", sizes.size(), " primes: give from 1 to ", kMaxPrimes, "."));
  }
  for (const i64 bits : sizes) {
    if (bits < kMinPrimeBits || bits > Modulus::kMaxBits) {
      throw ParameterError(text(name, " asks for a prime of ", bits, " bits: give sizes from ",
                                kMinPrimeBits, " to ", Modulus::kMaxBits, "."));
    }
  }
}

void check_key_switching(const Options& options) {
  require(options.bv ? !options.digits && !options.key_digits : !options.base_bits,
          "BV alone has a radix, and it has a digit for each prime");
  const bool no_special = options.p_bits && options.p_bits->empty();
  if (options.p_bits && options.bv != no_special && (options.bv || options.digits)) {
    throw ParameterError(options.bv ? "BV has no special prime: leave p_bits unset, or use Hybrid."
                                    : "p_bits lists 0 primes, which only cy.BV() can do without.");
  }
  if (options.p_bits && !no_special) check_sizes("p_bits", *options.p_bits);
  if (options.base_bits) check_range("base_bits", *options.base_bits, 1, Modulus::kMaxBits);
  if (options.digits) check_range("digits", *options.digits, 1, kMaxPrimes);
  if (options.key_digits) check_range("key_digits", *options.key_digits, 1, 2 * kMaxPrimes);
  if (options.digits && options.q_bits && *options.digits > std::ssize(*options.q_bits)) {
    throw ParameterError(text(*options.digits, " digits need a prime each, but q_bits lists ",
                              options.q_bits->size(), ". Use fewer digits."));
  }
}

void check_ring(const Options& options) {
  if (options.m) {
    check_range("m", *options.m, 1, kMaxIndex);
    const size_t n = ring_degree(*options.m);
    if (n < kMinDegree || n > kMaxDegree) {
      throw ParameterError(text("m=", *options.m, " gives a ring of degree ", n,
                                ": give one whose degree is from 4 to 2^17."));
    }
    if (options.n && std::cmp_not_equal(*options.n, n)) {
      throw ParameterError(text("m=", *options.m, " gives a ring of degree ", n,
                                ", and not n=", *options.n, ". Give only one of the two."));
    }
  } else if (options.n) {
    check_range("n", *options.n, kMinDegree, kMaxDegree);
    if (const auto n = static_cast<u64>(*options.n); !std::has_single_bit(n)) {
      throw ParameterError(text("n=", n, " is not a power of two: give ", std::bit_floor(n), " or ",
                                std::bit_ceil(n), ", or leave n unset. Other rings go by m."));
    }
  }
  if (options.slots) check_range("slots", *options.slots, 1, kMaxDegree);
  if (options.field_degree)
    check_range("The field's degree", *options.field_degree, 1, kMaxDegree);
  if (options.field_degree && !is_prime(options.t)) {
    throw ParameterError(text("A field needs a prime t, and t=", options.t, " is none."));
  }
  if (options.slots && !prime_base(options.t)) {
    throw ParameterError(text("t=", options.t, " gives no slots in any ring: they need a prime or ",
                              "a power of one. Leave slots unset to work on coefficients."));
  }
  if (const std::optional<u64> m = options.given_ring()) check_slots(options, *m);
}

}  // namespace

void validate(const Options& options) {
  if (options.t < 2 || options.t > i64{1} << Modulus::kMaxBits) {
    throw ParameterError(
        text("t=", options.t, " is out of range: give a plaintext modulus from 2 to 2^60."));
  }
  if (!options.depth && !options.q_bits) {
    throw ParameterError("Give depth, the number of multiplications in sequence, or q_bits.");
  }
  if (options.depth) check_range("depth", *options.depth, 0, kMaxDepth);
  check_range("additions", options.additions, 0, kMaxAdditions);
  check_range("spare_bits", options.spare_bits, 0, kMaxSpareBits);
  check_range("The reserve", options.reserve_bits, 0, kMaxSpareBits);
  if (options.security && *options.security != 128 && *options.security != 192 &&
      *options.security != 256) {
    throw ParameterError(text("security=", *options.security, " is not in the security table: ",
                              "give 128, 192 or 256, or None for an insecure experiment."));
  }
  check_ring(options);
  require(options.scheme == Scheme::kBfv ||
              (options.switches_operand() && options.encoding == Encoding::kRounded),
          "BGV has one product and one encoding");
  if (options.q_bits) check_sizes("q_bits", *options.q_bits);
  require(options.scheme == Scheme::kBgv || (!options.packed_levels && !options.dynamic),
          "BFV has no levels");
  check_key_switching(options);
}

std::vector<u64> public_primes(const Parameters& parameters) {
  std::vector<u64> primes = parameters.chain.q;
  if (parameters.options.encoding == Encoding::kRounded && !parameters.p().empty()) {
    primes.push_back(parameters.p()[0]);
  }
  return primes;
}

}  // namespace cyclotome
