// From the phase of a ciphertext to its slots, in constant time.
//
// A raw decryption shows the ciphertext's noise, and so the secret (Li and Micciancio, ePrint
// 2020/1533). Each real that is returned therefore gets noise of its own, in steps of
// deviation / 3.19. The real is rounded to a whole step at random, up or down, so that its low bits
// are gone and its mean is kept. A discrete Gaussian of 3.19 steps is added, and last a uniform
// fraction of a step, which only makes the results smooth.
#pragma once

#include "ckks/encoding/precision.hpp"
#include "random/samplers.hpp"
#include "ring/reals/mixed_radix.hpp"

namespace cyclotome::ckks {

// The noise never exceeds this many deviations.
constexpr double kNoiseTail = (kMaxError + 1.5) / kErrorDeviation;

// The n/2 slots plus noise, as doubles in a secret row: their real parts if `is_real`, or else
// pairs of a real and an imaginary part, which share the noise's variance equally.
Row decode(const MixedRadix& phase, DoubleDouble scale, const DecryptionBounds& bounds,
           bool is_real, Stream& noise);

// Such pairs without the noise, from double-doubles.
Row decode_raw(const MixedRadix& phase, DoubleDouble scale);

}  // namespace cyclotome::ckks
