// What a user asks for, and the parameters that answer it.
#pragma once

#include <optional>
#include <vector>

#include "rlwe/gadget_shape.hpp"

namespace cyclotome {

enum class Scheme : std::uint8_t { kBfv, kBgv };
enum class Multiplication : std::uint8_t { kLeveled, kPOverQ, kHps, kBehz };
enum class Encoding : std::uint8_t { kRounded, kFloor };
enum class Model : std::uint8_t { kCanonical, kExpansion };

constexpr size_t kMaxPrimes = 256;  // in Q, and in P
constexpr int kMinPrimeBits = 10;

// Signed throughout, so that a wrong value reaches the check that names it.
struct Options {
  Scheme scheme = Scheme::kBfv;
  i64 t = 0;
  std::optional<i64> depth;
  std::optional<i64> security = 128;
  i64 additions = 8;
  i64 spare_bits = 20;
  i64 reserve_bits = 0;  // more of them, for a bootstrap to start from
  std::optional<i64> n;
  std::optional<i64> m;
  std::optional<i64> slots;         // at least so many
  std::optional<i64> field_degree;  // which must divide that of the slots
  std::optional<std::vector<i64>> q_bits;
  std::optional<std::vector<i64>> p_bits;
  std::optional<i64> digits;
  std::optional<i64> key_digits;
  std::optional<i64> base_bits;
  bool bv = false;
  bool second_key = false;
  std::optional<bool> packed_levels;
  bool dynamic = false;  // BGV's modulus switching
  Multiplication multiplication = Multiplication::kLeveled;
  Encoding encoding = Encoding::kRounded;
  Model model = Model::kCanonical;
  bool guard = true;
  bool montgomery = true;  // BEHZ's reduction, which an experiment may leave out

  // The ring's index, if n or m gives it.
  std::optional<u64> given_ring() const {
    if (m) return static_cast<u64>(*m);
    return n ? std::optional(2 * static_cast<u64>(*n)) : std::nullopt;
  }
  // Whether a product switches one operand to the auxiliary modulus, as KPZ's two do.
  bool switches_operand() const {
    return multiplication == Multiplication::kLeveled || multiplication == Multiplication::kPOverQ;
  }
};

// Throws a ParameterError for the first option that is out of range.
void validate(const Options& options);

// The ciphertext primes.
struct Chain {
  std::vector<u64> q;
  // The rung of each of BGV's levels on the primes' Ladder, from the top. BFV has the top alone.
  std::vector<size_t> levels;
  // Whether the top level only divides the fresh noise, before the first product (KPZ's q_(L+1)).
  bool drops_first = false;
  bool packed = false;

  bool operator==(const Chain&) const = default;
};

// One set of evaluation keys.
struct KeyPlan {
  size_t reach;  // it serves ciphertexts within this many first primes of Q
  std::vector<u64> special;
  rlwe::GadgetShape shape;
};

struct Parameters {
  Options options;
  RingShape ring;
  Chain chain;
  // The first serves every ciphertext. A second one is used where it reaches and is cheaper.
  std::vector<KeyPlan> keys;
  size_t depth;

  u64 t() const { return static_cast<u64>(options.t); }
  const std::vector<u64>& p() const { return keys.front().special; }
};

// The primes of the public key: Q, and one of P if encryptions are scaled down.
std::vector<u64> public_primes(const Parameters& parameters);

}  // namespace cyclotome
