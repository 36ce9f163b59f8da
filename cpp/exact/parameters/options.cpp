#include "exact/parameters/options.hpp"

#include <utility>

#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "exact/parameters/ring_choice.hpp"

namespace cyclotome::exact {
namespace {

constexpr i64 kMaxDepth = 1000;
constexpr i64 kMaxSpareBits = 10000;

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
    check_degree(*options.ring.n, kMinDegree, " Other rings go by m.");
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
  check_security(options.moduli);
  check_sharing(options.sharing);
  if (options.sharing.is_joint() && options.noise.norm == NormKind::kExpansion) {
    throw ParameterError(
        "noise_model='expansion' only estimates the noise, and the shares of several parties need "
        "a bound on it. Leave noise_model out.");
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
