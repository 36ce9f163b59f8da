#include "model/options.hpp"

#include <bit>

#include "base/errors.hpp"

namespace cyclotome {

void check_range(const char* name, std::optional<i64> value, i64 min, i64 max) {
  if (value && (*value < min || *value > max)) {
    throw ParameterError(
        text(name, "=", *value, " is out of range: give a value from ", min, " to ", max, "."));
  }
}

void check_sharing(const Sharing& sharing) {
  check_range("parties", sharing.parties, 1, kMaxParties);
  if (sharing.threshold < 1 || sharing.threshold > sharing.parties) {
    throw ParameterError(text("threshold=", sharing.threshold, " is out of range: give a value ",
                              "from 1 to parties=", sharing.parties, "."));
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

void check_key_switching(const KeyOptions& keys, const ModulusOptions& moduli) {
  require(keys.bv ? !keys.digits && !keys.key_digits : !keys.base_bits,
          "BV alone has a radix, and it has a digit for each prime");
  const bool no_special = moduli.p_bits && moduli.p_bits->empty();
  if (moduli.p_bits && keys.bv != no_special && (keys.bv || keys.digits)) {
    throw ParameterError(keys.bv ? "BV has no special prime: leave p_bits unset, or use Hybrid."
                                 : "p_bits lists 0 primes, which only cy.BV() can do without.");
  }
  if (moduli.p_bits && !no_special) check_sizes("p_bits", *moduli.p_bits);
  check_range("base_bits", keys.base_bits, 1, Modulus::kMaxBits);
  check_range("digits", keys.digits, 1, kMaxPrimes);
  check_range("key_digits", keys.key_digits, 1, 2 * kMaxPrimes);
  if (keys.digits && moduli.q_bits && *keys.digits > std::ssize(*moduli.q_bits)) {
    throw ParameterError(text(*keys.digits, " digits need a prime each, but q_bits lists ",
                              moduli.q_bits->size(), ". Use fewer digits."));
  }
}

void check_degree(i64 n, size_t min, const char* advice) {
  check_range("n", n, static_cast<i64>(min), kMaxDegree);
  if (const auto degree = static_cast<u64>(n); !std::has_single_bit(degree)) {
    throw ParameterError(text("n=", n, " is not a power of two: give ", std::bit_floor(degree),
                              " or ", std::bit_ceil(degree), ", or leave n unset.", advice));
  }
}

void check_security(const ModulusOptions& moduli) {
  if (const i64 bits = moduli.security.value_or(128); bits != 128 && bits != 192 && bits != 256) {
    throw ParameterError(text("security=", bits, " is not in the security table: ",
                              "give 128, 192 or 256, or None for an insecure experiment."));
  }
}

}  // namespace cyclotome
