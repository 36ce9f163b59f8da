#include "rlwe/linear_map.hpp"

#include <algorithm>
#include <optional>

namespace cyclotome::rlwe {

LinearMaps::LinearMaps(const Gadget& gadget, const Terms& inputs, std::span<const BabyStep> babies,
                       bool reused, const Tick& tick)
    : gadget_(gadget), base_(inputs[0][0].base()), wide_(base_ | gadget.special()) {
  std::vector<size_t> switches(inputs.size());
  for (const auto& [input, key] : babies) switches[input] += key != nullptr ? 1 : 0;

  std::vector<std::optional<Decomposition>> decompositions(inputs.size());
  for (const auto& [input, key] : babies) {
    const std::span<const Poly> parts = inputs[input];
    if (key == nullptr) {
      images_.push_back({lazy({parts[0], parts[1]}), false});
      continue;
    }
    std::optional<Decomposition>& digits = decompositions[input];
    if (!digits) digits = decompose_second_part(gadget, parts, switches[input] > 1);
    LazyParts image = permute(gadget.inner_product(*digits, key->key, parts.data()), key->sources);
    images_.push_back({reused ? lazy(compute(image, wide_)) : std::move(image), true});
    if (tick) tick();
  }
}

LazyRows LinearMaps::sum_terms(std::span<const GiantStep> giants, const Prime& prime) const {
  // A pass reads and writes every sum, and holds its images in the cache.
  const size_t batch = std::min<size_t>(4 * giants.size(), 16);
  const bool is_special = gadget_.special().find(prime).has_value();

  std::vector<std::vector<std::pair<size_t, const RowAt*>>> uses(images_.size());
  for (size_t giant = 0; giant < giants.size(); ++giant) {
    for (const auto& [baby, multiplier] : giants[giant].terms) {
      if (images_[baby].switched || !is_special) uses[baby].emplace_back(giant, &multiplier);
    }
  }

  std::vector<Products> sums(2 * giants.size());
  size_t held = 0;
  for (size_t baby = 0; baby < images_.size(); ++baby) {
    if (uses[baby].empty()) continue;
    const std::vector<SharedRow> image = compute(images_[baby].parts(prime), Form::kEvaluations);
    for (const auto& [giant, multiplier] : uses[baby]) {
      const SharedRow factor = (*multiplier)(prime);
      for (size_t part = 0; part < 2; ++part) {
        sums[(2 * giant) + part].a.push_back(image[part]);
        sums[(2 * giant) + part].b.push_back(factor);
      }
    }
    if (++held % batch == 0) add_up(prime, sums);
  }
  if (held % batch != 0) add_up(prime, sums);

  LazyRows rows;
  for (const Products& sum : sums) {
    rows.push_back(sum.addend ? LazyRow(prime, sum.addend) : LazyRow(prime, base_.n()));
  }
  return rows;
}

LazyParts LinearMaps::take_giant_step(const std::vector<Poly>& sum,
                                      const AutomorphismKey* key) const {
  if (key == nullptr) return lazy(sum);
  const LazyParts second = gadget_.scale_down(lazy({sum[1]}), nullptr, base_, base_);
  const Decomposition digits = gadget_.decompose(second, base_);
  return permute(gadget_.inner_product(digits, key->key, sum.data()), key->sources);
}

std::vector<Poly> LinearMaps::apply(std::span<const GiantStep> giants, const Base& to,
                                    i64 multiplier, const Tick& tick) const {
  const LazyParts own_terms = [&](const Prime& prime) {
    if (tick) tick();
    return sum_terms(giants, prime);
  };
  if (giants.size() == 1) {
    return compute(gadget_.scale_down(own_terms, nullptr, base_, to, multiplier), to);
  }

  std::vector<std::vector<Poly>> sums;
  for (Poly& part : compute(own_terms, wide_)) {
    if (sums.empty() || sums.back().size() == 2) sums.emplace_back();
    sums.back().push_back(std::move(part));
  }
  for (size_t i = 0; i + 1 < giants.size(); ++i) {
    std::vector<Poly>& target = sums[giants[i].onto];
    target = compute(add(take_giant_step(sums[i], giants[i].key), lazy(target)), wide_);
    sums[i].clear();
    if (tick) tick();
  }
  return compute(gadget_.scale_down(lazy(sums.back()), nullptr, base_, to, multiplier), to);
}

}  // namespace cyclotome::rlwe
