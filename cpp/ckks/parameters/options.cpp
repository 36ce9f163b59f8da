#include "ckks/parameters/options.hpp"

#include "base/errors.hpp"

namespace cyclotome::ckks {
namespace {

constexpr i64 kMaxLevels = kMaxPrimes - 1;
constexpr i64 kMaxFloodBits = 64;
// A bootstrap's last level has room for the whole modulus of the caller's chain.
constexpr int kMaxMagnitudeBits = kMaxPrimes * kMaxFastPrimeBits;

void check_bits(const char* name, double bits, int min, int max) {
  if (bits >= min && bits <= max) return;
  throw ParameterError(text(name, " would take ", bits, " bits, and can have from ", min, " to ",
                            max, ". Raise the tolerance, or narrow the ranges."));
}

void check_chain(const ChainRequest& chain, i64 depth, int max_scale_bits) {
  const i64 levels = std::ssize(chain.levels);
  check_range("levels", levels, 0, kMaxLevels);
  check_range("depth", depth, 0, levels);
  for (const auto& [scale_bits, plain_scale_bits] : chain.levels) {
    check_bits("A scale", scale_bits, 1, max_scale_bits);
    check_bits("A plaintext's scale", plain_scale_bits.value_or(0), 0, max_scale_bits);
  }
  check_bits("The last scale", chain.last_scale_bits, 1, max_scale_bits);
  check_bits("The values", chain.magnitude_bits, -kMaxScaleBits, kMaxMagnitudeBits);
}

void check_given_primes(const Options& options, const std::vector<i64>& sizes) {
  require(!options.chain && options.packed_levels != true, "q_bits gives a level for each prime");
  check_sizes("q_bits", sizes);
  if (options.depth >= std::ssize(sizes)) {
    throw ParameterError(text("q_bits lists ", sizes.size(), " primes, which hold depth ",
                              sizes.size() - 1, ", not ", options.depth.value_or(0),
                              ". Give more primes, or give depth alone."));
  }
}

}  // namespace

void validate(const Options& options) {
  if (std::isnan(options.tolerance) || options.tolerance < kMinTolerance ||
      options.tolerance > kMaxTolerance) {
    throw ParameterError(text("tolerance=", brief(options.tolerance),
                              " is out of range: give a value from ", brief(kMinTolerance), " to ",
                              brief(kMaxTolerance), "."));
  }
  if (!options.depth && !options.moduli.q_bits) {
    throw ParameterError("Give depth, the number of multiplications in sequence, or q_bits.");
  }
  check_range("depth", options.depth, 0, kMaxLevels - 1);
  check_range("additions", options.additions, 0, kMaxAdditions);
  check_range("spare_bits", options.spare_bits, 0, kMaxScaleBits);
  check_range("flood_bits", options.flood_bits, 0, kMaxFloodBits);
  check_security(options.moduli);
  check_sharing(options.sharing);
  if (options.sharing.is_joint() && options.moduli.q_bits) {
    throw ParameterError(
        "q_bits gives each level one prime of at most 60 bits, and the floods of several parties "
        "need larger scales. Give depth and tolerance instead.");
  }
  if (options.n) check_degree(*options.n, kMinRingDegree);
  if (options.moduli.q_bits) check_given_primes(options, *options.moduli.q_bits);
  if (options.chain)
    check_chain(*options.chain, options.depth.value_or(0), options.max_scale_bits());

  const KeyOptions& keys = options.keys;
  require(!keys.bv && !keys.key_digits && !keys.second_key, "CKKS has hybrid key switching alone");
  if (options.moduli.p_bits) check_sizes("p_bits", *options.moduli.p_bits);
  check_key_switching(keys, options.moduli);
}

}  // namespace cyclotome::ckks
