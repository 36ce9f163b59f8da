// Linear maps by baby and giant steps, hoisted twice (Bossuat et al., ePrint 2020/1203).
//
// All baby steps of an input share one decomposition. Their images stay modulo QP, and so do the
// sums of those times the multipliers. A giant step scales down only the second part of its sum,
// which it must decompose. So a whole map divides the first part by P just once.
#pragma once

#include "rlwe/operations.hpp"

namespace cyclotome::rlwe {

struct BabyStep {
  size_t input;
  const AutomorphismKey* key;  // null for the identity
};

// A sum of baby steps' images times multipliers, and of earlier giant steps' images. It goes
// through an automorphism, and is then added to a later one. The last sum of a map is its result
// instead. So a map can have one key for all giant steps, by Horner's rule, or a key for each.
struct GiantStep {
  struct Term {
    size_t baby;
    RowAt multiplier;  // modulo the inputs' primes, and P unless the baby step is the identity
  };

  std::vector<Term> terms;
  const AutomorphismKey* key;  // null for the identity
  size_t onto;
};

// The baby steps of some ciphertexts, which have two parts and the same primes. Any number of maps
// can be made of them. The gadget, the keys and the inputs must outlive it.
class LinearMaps {
 public:
  // Only `reused` images are held whole. Otherwise they are made a prime at a time.
  LinearMaps(const Gadget& gadget, const Terms& inputs, std::span<const BabyStep> babies,
             bool reused, const Tick& tick);

  // multiplier * To/From * the map. It ticks for each prime and each giant step.
  std::vector<Poly> apply(std::span<const GiantStep> giants, const Base& to, i64 multiplier,
                          const Tick& tick) const;

 private:
  struct Image {
    LazyParts parts;
    bool switched;  // if not, it is 0 modulo P
  };

  // Both parts of each giant step's own terms, summed at one prime.
  LazyRows sum_terms(std::span<const GiantStep> giants, const Prime& prime) const;
  // The image of a sum, whose parts are modulo QP and must outlive it.
  LazyParts take_giant_step(const std::vector<Poly>& sum, const AutomorphismKey* key) const;

  const Gadget& gadget_;
  Base base_;
  Base wide_;  // with P
  std::vector<Image> images_;
};

}  // namespace cyclotome::rlwe
