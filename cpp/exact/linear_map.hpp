// Linear maps of ciphertexts as their callers describe them. rlwe/linear_map.hpp has the method.
#pragma once

#include "exact/encoding/plaintext.hpp"
#include "exact/noise/level_policy.hpp"

namespace cyclotome::exact {

// X -> X^exponent of one input.
struct BabyStep {
  size_t input;
  u64 exponent;
};

// A sum of baby steps' images times plaintexts, and of the earlier giant steps that go onto it.
// Unless it is a map's last, X -> X^exponent of it is added to the later step `onto`.
struct GiantStep {
  std::vector<std::pair<size_t, const Plaintext*>> terms;
  u64 exponent = 1;
  size_t onto = 0;
};

using LinearMap = std::vector<GiantStep>;

// Maps of the same inputs, which share their baby steps.
struct LinearMaps {
  std::vector<BabyStep> babies;
  std::vector<LinearMap> maps;
  // For a circuit that places its own drops, `then_drop` merges drop_to_best_modulus into each
  // map's last rounding. Such a circuit's stored parameters are fitted to the bounds of separate
  // key switches, and a lower bound could lead it to other primes. So its maps keep those bounds.
  ProductMode mode;

  // Checks the description, and plans each map. A null plaintext has the worst-case norm.
  std::vector<SwitchPlan> plan(std::span<const State> inputs, const LevelPolicy& policy,
                               const Tick& tick = {}) const;
};

}  // namespace cyclotome::exact
