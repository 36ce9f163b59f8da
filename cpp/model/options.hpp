// The options that every scheme has, and their checks, which throw a ParameterError. Numbers are
// signed, so that a negative one reaches the check that names it.
#pragma once

#include <optional>

#include "model/rlwe_parameters.hpp"

namespace cyclotome {

constexpr i64 kMaxAdditions = i64{1} << 60;
constexpr i64 kMaxParties = 100;
// A decryption share's flood reaches at least this many bits above the cap on the noise.
constexpr int kShareFloodBits = 40;

// The secret is the sum of one from each party, and any `threshold` of them can decrypt.
struct Sharing {
  i64 parties = 1;
  i64 threshold = 1;

  bool is_joint() const { return parties > 1; }
};

struct ModulusOptions {
  std::optional<i64> security = 128;
  std::optional<std::vector<i64>> q_bits;
  std::optional<std::vector<i64>> p_bits;
};

// See rlwe::GadgetShape. The search chooses what is unset.
struct KeyOptions {
  bool bv = false;
  std::optional<i64> digits;
  std::optional<i64> key_digits;
  std::optional<i64> base_bits;
  bool second_key = false;
};

// An option that is unset passes.
void check_range(const char* name, std::optional<i64> value, i64 min, i64 max);
// The degree n of X^n + 1.
void check_degree(i64 n, size_t min, const char* advice = "");
void check_security(const ModulusOptions& moduli);
void check_sharing(const Sharing& sharing);
void check_sizes(const char* name, const std::vector<i64>& sizes);
void check_key_switching(const KeyOptions& keys, const ModulusOptions& moduli);

}  // namespace cyclotome
