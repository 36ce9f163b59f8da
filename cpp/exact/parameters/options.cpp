#include "exact/parameters/options.hpp"

#include <bit>
#include <utility>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "exact/parameters/ring_choice.hpp"

namespace cyclotome::exact {
namespace {

constexpr i64 kMaxDepth = 1000;
constexpr i64 kMaxSpareBits = 10000;
constexpr i64 kMaxAdditions = i64{1} << 60;

// An option that is unset passes.
void check_range(const char* name, std::optional<i64> value, i64 min, i64 max) {
  if (value && (*value < min || *value > max)) {
    throw ParameterError(
        text(name, "=", *value, " is out of range: give a value from ", min, " to ", max, "."));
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

void check_ring(const Options& options) {
  if (options.ring.m) {
    check_range("m", options.ring.m, 1, kMaxIndex);
    const size_t n = ring_degree(*options.ring.m);
    if (n < kMinDegree || n > kMaxDegree) {
      throw ParameterError(text("m=", *options.ring.m, " gives a ring of degree ", n,
                                ": give one whose degree is from 4 to 2^17."));
    }
    if (options.ring.n && std::cmp_not_equal(*options.ring.n, n)) {
      throw ParameterError(text("m=", *options.ring.m, " gives a ring of degree ", n,
                                ", and not n=", *options.ring.n, ". Give only one of the two."));
    }
  } else if (options.ring.n) {
    check_range("n", options.ring.n, kMinDegree, kMaxDegree);
    if (const auto n = static_cast<u64>(*options.ring.n); !std::has_single_bit(n)) {
      throw ParameterError(text("n=", n, " is not a power of two: give ", std::bit_floor(n), " or ",
                                std::bit_ceil(n), ", or leave n unset. Other rings go by m."));
    }
  }
  check_range("slots", options.ring.slots, 1, kMaxDegree);
  check_range("The field's degree", options.ring.field_degree, 1, kMaxDegree);
  if (options.ring.field_degree && !is_prime(options.t)) {
    throw ParameterError(text("A field needs a prime t, and t=", options.t, " is none."));
  }
  if (options.ring.slots && !prime_base(options.t)) {
    throw ParameterError(text("t=", options.t, " gives no slots in any ring: they need a prime or ",
                              "a power of one. Leave slots unset to work on coefficients."));
  }
  if (const std::optional<u64> m = options.ring.index()) check_slots(options, *m);
}

}  // namespace

void validate(const Options& options) {
  if (options.t < 2 || options.t > i64{1} << Modulus::kMaxBits) {
    throw ParameterError(
        text("t=", options.t, " is out of range: give a plaintext modulus from 2 to 2^60."));
  }
  if (!options.circuit.depth && !options.moduli.q_bits) {
    throw ParameterError("Give depth, the number of multiplications in sequence, or q_bits.");
  }
  check_range("depth", options.circuit.depth, 0, kMaxDepth);
  check_range("additions", options.circuit.additions, 0, kMaxAdditions);
  check_range("spare_bits", options.circuit.spare_bits, 0, kMaxSpareBits);
  check_range("The reserve", options.circuit.reserve_bits, 0, kMaxSpareBits);
  if (const i64 bits = options.moduli.security.value_or(128);
      bits != 128 && bits != 192 && bits != 256) {
    throw ParameterError(text("security=", bits, " is not in the security table: ",
                              "give 128, 192 or 256, or None for an insecure experiment."));
  }
  check_ring(options);
  require(options.scheme == Scheme::kBfv ||
              (options.bfv.switches_operand() && options.bfv.encoding == Encoding::kRounded),
          "BGV has one product and one encoding");
  if (options.moduli.q_bits) check_sizes("q_bits", *options.moduli.q_bits);
  require(options.scheme == Scheme::kBgv || (!options.bgv.packed_levels && !options.bgv.dynamic),
          "BFV has no levels");
  check_key_switching(options.keys, options.moduli);
}

}  // namespace cyclotome::exact
