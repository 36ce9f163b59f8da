#pragma once

#include "model/map_steps.hpp"
#include "rlwe/linear_map.hpp"

namespace cyclotome {

// Computes checked maps on some inputs, with the keys that their exponents name. Its arguments must
// outlive it.
template <class Plaintext>
class KeyedMaps {
 public:
  // Gives a plaintext's multiplier modulo a base.
  using Encode = std::function<RowAt(const Plaintext&, const Base&)>;

  // It takes the baby steps, on the first `special` special primes.
  KeyedMaps(const MapSteps<Plaintext>& steps, const rlwe::KeySet& keys, size_t special,
            const rlwe::Terms& inputs, const Tick& tick)
      : steps_(steps),
        keys_(keys),
        tick_(tick),
        gadget_(keys.gadget->with_special(special)),
        base_(inputs[0][0].base()),
        images_(gadget_, inputs, baby_steps(), steps.maps.size() > 1, tick) {}

  // multiplier * To/From * one of the maps.
  std::vector<Poly> apply(size_t map, const Encode& encode, const Base& to,
                          i64 multiplier = 1) const {
    const Base wide = base_ | gadget_.special();
    std::vector<rlwe::GiantStep> giants;
    for (const auto& [terms, exponent, onto] : steps_.maps[map]) {
      giants.push_back({{}, key_for(exponent), onto});
      for (const auto& [baby, plaintext] : terms) {
        require(plaintext != nullptr, "a linear map takes plaintexts");
        const Base& base = steps_.babies[baby].exponent == 1 ? base_ : wide;
        giants.back().terms.push_back({baby, encode(*plaintext, base)});
        if (tick_) tick_();
      }
    }
    return images_.apply(giants, to, multiplier, tick_);
  }

 private:
  const rlwe::AutomorphismKey* key_for(u64 k) const {
    return k == 1 ? nullptr : &keys_.automorphism(k);
  }

  std::vector<rlwe::BabyStep> baby_steps() const {
    std::vector<rlwe::BabyStep> babies;
    for (const auto& [input, k] : steps_.babies) babies.push_back({input, key_for(k)});
    return babies;
  }

  const MapSteps<Plaintext>& steps_;
  const rlwe::KeySet& keys_;
  const Tick& tick_;
  rlwe::Gadget gadget_;
  Base base_;
  rlwe::LinearMaps images_;
};

}  // namespace cyclotome
