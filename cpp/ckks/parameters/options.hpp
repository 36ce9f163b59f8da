// What a user asks for. One of `depth`, `q_bits` and `chain` says how large the parameters are.
#pragma once

#include "model/options.hpp"

namespace cyclotome::ckks {

constexpr size_t kMinRingDegree = 8;
constexpr double kMinTolerance = 1e-30;
constexpr double kMaxTolerance = 1e30;
// Of a scale that is asked for; the primes may give a little more. Several parties need more bits
// for the same tolerance, as their noise must stay far below it.
constexpr int kMaxScaleBits = 100;
constexpr int kMaxJointScaleBits = 150;

// The least sizes of a level's scales, in bits.
struct LevelRequest {
  double scale_bits;
  std::optional<double> plain_scale_bits;  // none for a level that has products
};

// A chain that is spelled out, from the top.
struct ChainRequest {
  std::vector<LevelRequest> levels;  // all but the last, from which nothing is dropped
  double last_scale_bits = 0;
  double magnitude_bits = 0;  // values up to this size, errors included, fit the last level
};

struct Options {
  double tolerance = 1e-6;
  i64 flood_bits = 0;      // of the noise that decryption adds, above the error's bound
  bool guard = true;       // whether to refuse a result that might overflow or pass the tolerance
  bool bootstrap = false;  // whether the chain has room for one. Only the errors' advice uses it.

  std::optional<i64> depth;  // products in sequence
  i64 additions = 0;         // at each level
  i64 spare_bits = 20;       // of magnitude or of precision
  std::optional<ChainRequest> chain;

  std::optional<i64> n;
  ModulusOptions moduli;
  KeyOptions keys;  // of which CKKS takes only `digits`
  std::optional<bool> packed_levels;
  Sharing sharing;

  int max_scale_bits() const { return sharing.is_joint() ? kMaxJointScaleBits : kMaxScaleBits; }
};

// Throws a ParameterError for the first option that is out of range.
void validate(const Options& options);

}  // namespace cyclotome::ckks
