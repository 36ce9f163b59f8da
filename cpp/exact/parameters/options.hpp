// What a user asks for. Numbers are signed, so that a negative one reaches the check that names it.
#pragma once

#include <optional>

#include "model/norm.hpp"
#include "model/options.hpp"

namespace cyclotome::exact {

enum class Scheme : std::uint8_t { kBfv, kBgv };
enum class Multiplication : std::uint8_t { kLeveled, kPOverQ, kHps, kBehz };
enum class Encoding : std::uint8_t { kRounded, kFloor };

// The circuits that must decrypt correctly.
struct CircuitOptions {
  std::optional<i64> depth;  // products in sequence
  i64 additions = 8;         // at each level
  i64 spare_bits = 20;       // the noise budget left at the end
  i64 reserve_bits = 0;      // further budget, which a bootstrap needs of its input
};

struct RingOptions {
  std::optional<i64> n;
  std::optional<i64> m;
  std::optional<i64> slots;         // a minimum
  std::optional<i64> field_degree;  // must divide the degree of a slot

  // The cyclotomic index, if n or m gives it.
  std::optional<u64> index() const {
    if (m) return static_cast<u64>(*m);
    return n ? std::optional(2 * static_cast<u64>(*n)) : std::nullopt;
  }
};

struct BfvOptions {
  Multiplication multiplication = Multiplication::kLeveled;
  Encoding encoding = Encoding::kRounded;
  bool montgomery = true;  // BEHZ's reduction, which an experiment may leave out

  // Whether a product switches one operand to the auxiliary modulus, as KPZ's two methods do.
  bool switches_operand() const {
    return multiplication == Multiplication::kLeveled || multiplication == Multiplication::kPOverQ;
  }
};

struct BgvOptions {
  bool dynamic = false;  // modulus switching by the noise bound, and not by fixed levels
  std::optional<bool> packed_levels;
};

struct NoiseOptions {
  NormKind norm = NormKind::kCanonical;
  bool guard = true;  // whether to refuse an operation whose result might not decrypt
};

struct Options {
  Scheme scheme = Scheme::kBfv;
  i64 t = 0;
  CircuitOptions circuit;
  RingOptions ring;
  ModulusOptions moduli;
  KeyOptions keys;
  BfvOptions bfv;
  BgvOptions bgv;
  NoiseOptions noise;
  Sharing sharing;
};

// Throws a ParameterError for the first option that is out of range.
void validate(const Options& options);

}  // namespace cyclotome::exact
