#include "ckks/search/sizing.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ckks/encoding/precision.hpp"
#include "ckks/noise/flood_bounds.hpp"
#include "model/norm.hpp"

namespace cyclotome::ckks {
namespace {

// The noisiest circuit that parameters by depth must hold, with one scale for all its levels.
class WorstCircuit {
 public:
  WorstCircuit(const Options& options, const RingShape& ring, double key_switch)
      : options_(options),
        ring_(ring),
        flood_bounds_(options, ring),
        rounding_(
            flood_bounds_.noise_weight *
            std::exp2(make_norm(NormKind::kCanonical, ring, options.sharing.parties)->rounding(2))),
        key_switch_(key_switch) {}

  // The error of a mask, which is 0 or 1 in each slot, or of a message.
  double encoding(double bits) const { return encoding_error(1, ring_.n / 2, std::exp2(bits)); }

  // The error of the result, before its mask. Each level, and the last, adds up its terms. Each of
  // those is rotated, or comes from a higher level. A product doubles the sum's error.
  double error(double bits) const {
    const double spare = std::exp2(options_.spare_bits);
    const double rounding = spare * rounding_ / std::exp2(bits);
    const double plain = spare * encoding(bits);
    const size_t switches = options_.additions == 0 ? 1 : ring_.longest_route;
    const auto sum = [&](double each) {
      return (static_cast<double>(options_.additions) + 1) *
             (each + (static_cast<double>(switches) * key_switch_ * rounding));
    };
    double error = plain + (1.5 * rounding);
    for (i64 level = 0; level < options_.depth && error <= options_.tolerance; ++level) {
      const double operand = sum(error);
      error = (operand * (2 + std::min(operand, 1.0))) + plain + (1.5 * rounding);
    }
    // The mask's rescaling, the encryption of zero that hides the operands, and another to spare.
    return sum(error) + (3 * rounding / spare);
  }

  // Whether a result with this error decrypts within a share of the tolerance, with any floods.
  bool holds(double error, double share) const {
    const auto flood_bits = static_cast<size_t>(options_.flood_bits);
    return error <= options_.tolerance &&
           DecryptionBounds(ring_.n, 1, error + flood_bounds_.floods, error, flood_bits)
                   .error_bound <= share * options_.tolerance;
  }

 private:
  const Options& options_;
  RingShape ring_;
  FloodBounds flood_bounds_;
  double rounding_;
  double key_switch_;
};

// The shares of the tolerance: for the circuit, and for that and its mask. The rest is for the
// plain operands' own rounding to doubles.
constexpr double kCircuitShare = 0.75;
constexpr double kMaskedShare = 0.9375;

// The fewest whole bits of a scale that `suffices`.
template <class Predicate>
std::optional<double> least_bits(const Options& options, const Predicate& suffices) {
  for (int bits = 1; bits <= options.max_scale_bits(); ++bits) {
    if (suffices(bits)) return bits;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_scale(const Options& options, const WorstCircuit& circuit) {
  if (!circuit.holds(0, kCircuitShare / 2)) {
    throw ParameterError(text("tolerance=", brief(options.tolerance),
                              " is finer than float64 can hold values within 1. Give at least "
                              "1e-15, or scale the values up."));
  }
  throw ParameterError(text(
      "depth=", options.depth.value_or(0), " with tolerance=", brief(options.tolerance),
      ", additions=", options.additions, ", spare_bits=", options.spare_bits, " and flood_bits=",
      options.flood_bits, " needs a scale of more than ", options.max_scale_bits(),
      " bits. Raise the tolerance, lower one of the others, or let cy.compile fit the "
      "parameters."));
}

}  // namespace

ChainRequest size_chain(const Options& options, const RingShape& ring, double key_switch) {
  const WorstCircuit circuit(options, ring, key_switch);
  const auto scale_bits = least_bits(
      options, [&](double bits) { return circuit.holds(circuit.error(bits), kCircuitShare); });
  if (!scale_bits) refuse_scale(options, circuit);

  // The last sum may be as large as its terms together. Half a bit is for complex values.
  const double terms = static_cast<double>(options.additions) + 1;
  const double largest =
      (terms * std::exp2(static_cast<double>(options.spare_bits) + 0.5)) + options.tolerance;
  const double error = circuit.error(*scale_bits);
  const auto mask_bits = least_bits(options, [&](double bits) {
    return circuit.holds(error + (largest * circuit.encoding(bits)), kMaskedShare);
  });

  ChainRequest chain{
      .levels = {}, .last_scale_bits = *scale_bits, .magnitude_bits = std::log2(largest)};
  chain.levels.assign(options.depth.value_or(0), {*scale_bits, std::nullopt});
  chain.levels.push_back({*scale_bits, mask_bits.value_or(options.max_scale_bits())});
  return chain;
}

// A chain's scales tend to the size of its primes, so the last one is the second prime, if the
// first leaves room above that. A single prime gives half of what the tolerance leaves to each.
double last_scale_for(const Options& options, const RingShape& ring, std::span<const u64> q) {
  const double largest = static_cast<double>(q[0]) / 8;
  if (q.size() > 1) return std::min(static_cast<double>(q[1]), largest);
  Options tight = options;
  tight.spare_bits = 0;
  const WorstCircuit circuit(tight, ring, 1);
  const auto least =
      least_bits(options, [&](double bits) { return circuit.holds(circuit.error(bits), 1); });
  return std::min(std::sqrt(largest * std::exp2(least.value_or(kMaxScaleBits))), largest);
}

}  // namespace cyclotome::ckks
