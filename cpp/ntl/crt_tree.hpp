// Products and remainders over many coprime polynomials, by a binary tree.
#pragma once

#include <vector>

namespace cyclotome::ntl {

// For any of NTL's polynomials over Z_t, under the modulus that was current when it was built.
template <class Poly>
class CrtTree {
 public:
  explicit CrtTree(std::vector<Poly> leaves) {
    levels_.push_back(std::move(leaves));
    while (levels_.back().size() > 1) {
      levels_.push_back(pair_up(
          levels_.back(), [&](size_t i) { return levels_.back()[i] * levels_.back()[i + 1]; }));
    }
  }

  const std::vector<Poly>& leaves() const { return levels_.front(); }
  const Poly& product() const { return levels_.back().front(); }

  // The numerator of the sum of numerators[i] / leaves[i].
  Poly add_fractions(std::vector<Poly> numerators) const {
    for (size_t level = 0; numerators.size() > 1; ++level) {
      const std::vector<Poly>& below = levels_[level];
      numerators = pair_up(numerators, [&](size_t i) {
        return (numerators[i] * below[i + 1]) + (numerators[i + 1] * below[i]);
      });
    }
    return numerators.front();
  }

  // a modulo each leaf, for an a of lower degree than their product.
  std::vector<Poly> remainders(const Poly& a) const {
    std::vector<Poly> above = {a};
    for (size_t level = levels_.size() - 1; level-- > 0;) {
      std::vector<Poly> below(levels_[level].size());
      for (size_t i = 0; i < below.size(); ++i) rem(below[i], above[i / 2], levels_[level][i]);
      above = std::move(below);
    }
    return above;
  }

 private:
  // An unpaired node moves up a level unchanged.
  template <class Join>
  static std::vector<Poly> pair_up(const std::vector<Poly>& items, Join join) {
    std::vector<Poly> joined;
    joined.reserve((items.size() + 1) / 2);
    for (size_t i = 0; i < items.size(); i += 2) {
      joined.push_back(i + 1 < items.size() ? join(i) : items[i]);
    }
    return joined;
  }

  std::vector<std::vector<Poly>> levels_;
};

}  // namespace cyclotome::ntl
