// Linear maps of ciphertexts as their callers describe them. rlwe/linear_map.hpp has the method.
#pragma once

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "model/cost.hpp"

namespace cyclotome {

// Maps of the same inputs, which share their baby steps.
template <class Plaintext>
struct MapSteps {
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

  using Map = std::vector<GiantStep>;

  std::vector<BabyStep> babies;
  std::vector<Map> maps;

  // Throws unless every step refers to one that exists, for so many inputs.
  void check(size_t inputs) const {
    require(inputs > 0 && !maps.empty(), "linear maps take inputs, and have results");
    for (const BabyStep& baby : babies) require(baby.input < inputs, "a step has an input");
    for (const Map& map : maps) {
      require(!map.empty() && map.back().exponent == 1, "a linear map ends in a plain sum");
      for (size_t i = 0; i < map.size(); ++i) {
        require(i + 1 == map.size() || (map[i].onto > i && map[i].onto < map.size()),
                "a giant step goes onward");
        for (const auto& [baby, _] : map[i].terms)
          require(baby < babies.size(), "a term has a baby step");
      }
    }
  }

  // The work on so many ciphertext and special primes, given that of a whole key switch: a
  // decomposition, the products with its key, and the scaling down of two parts. A giant step
  // scales down one part. A baby step has only the products.
  Work work(const Work& whole, size_t primes, size_t special) const {
    const size_t wide = primes + special;
    const Work scaling{.transforms = wide, .multiplications = primes * (special + 3)};

    std::set<size_t> decomposed;
    Work total;
    for (const auto& [input, k] : babies) {
      if (k == 1) continue;
      decomposed.insert(input);
      total.key_rows += whole.key_rows + (2 * wide);
    }
    size_t decompositions = decomposed.size();
    size_t scalings = 2 * maps.size();
    for (const Map& map : maps) {
      for (const GiantStep& giant : map) {
        const size_t switches = giant.exponent != 1 ? 1 : 0;
        decompositions += switches;
        scalings += switches;
        total.key_rows += (switches * whole.key_rows) + ((giant.terms.size() + 4) * wide);
      }
    }
    for (const auto kind : {&Work::transforms, &Work::multiplications}) {
      const size_t decomposing = whole.*kind - std::min(whole.*kind, 2 * scaling.*kind);
      total.*kind = (decompositions * decomposing) + (scalings * scaling.*kind);
    }
    return total;
  }
};

}  // namespace cyclotome
