#include "ckks/noise/flood_bounds.hpp"

#include <cmath>

#include "ckks/encoding/decoder.hpp"
#include "model/norm.hpp"

namespace cyclotome::ckks {

// Decryption's own noise multiplies an error by a fixed factor (see DecryptionBounds). The floods
// get a quarter of what that leaves. Each is rounded up to whole bits, which may double it.
FloodBounds::FloodBounds(const Options& options, const RingShape& ring)
    : max_error(options.tolerance /
                (1 + std::ldexp(kNoiseTail, static_cast<int>(options.flood_bits) - 3))) {
  if (!options.sharing.is_joint()) return;
  noise_weight = std::exp2(kShareFloodBits + 3 + sum_of_floods(ring, options.sharing.parties));
  floods = max_error / 4;
}

}  // namespace cyclotome::ckks
