// The noise of linear maps under BFV and BGV.
#pragma once

#include "exact/encoding/plaintext.hpp"
#include "exact/noise/level_policy.hpp"
#include "model/map_steps.hpp"

namespace cyclotome::exact {

struct LinearMaps : MapSteps<Plaintext> {
  // For a circuit that places its own drops, `then_drop` merges drop_to_best_modulus into each
  // map's last rounding. Such a circuit's stored parameters are fitted to the bounds of separate
  // key switches, and a lower bound could lead it to other primes. So its maps keep those bounds.
  ProductMode mode;

  // Checks the description, and plans each map. A null plaintext has the worst-case norm.
  std::vector<SwitchPlan> plan(std::span<const State> inputs, const LevelPolicy& policy,
                               const Tick& tick = {}) const;
};

}  // namespace cyclotome::exact
