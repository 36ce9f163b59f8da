#include "exact/encoding/plaintext.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/fork_safe_lock.hpp"

namespace cyclotome::exact {

Row Plaintext::centred(u64 scale) const {
  Row row(n());
  RowSum sum(t_, n());
  sum.add({coefficients_, t(), scale});
  sum.write(row.data());
  const Modulus t = t_;  // a copy, which the row cannot alias
  for (u64& word : row.words()) word = static_cast<u64>(t.centre(word));
  return row;
}

std::unique_ptr<Plaintext> Plaintext::copy() const {
  auto other = std::make_unique<Plaintext>(ring_, Row(), t_, worst_case_norm_);
  other->coefficients_ = coefficients_;
  return other;
}

size_t Plaintext::rows_held() const {
  const ForkSafeLock<Plaintext> lock;
  return 1 + rows_.entries.size();
}

template <class Key, class Value, size_t Capacity>
std::optional<Value> Plaintext::Cache<Key, Value, Capacity>::find(const Key& key) const {
  const ForkSafeLock<Plaintext> lock;
  for (const auto& [known, value] : entries) {
    if (known == key) return value;
  }
  return std::nullopt;
}

template <class Key, class Value, size_t Capacity>
Value Plaintext::Cache<Key, Value, Capacity>::store(const Key& key, Value value) {
  std::optional<Value> oldest;  // freed after unlocking: that takes the row pool's lock
  const ForkSafeLock<Plaintext> lock;
  entries.emplace_back(key, value);
  if (entries.size() > Capacity) {
    oldest = std::move(entries.front().second);
    entries.pop_front();
  }
  return value;
}

Poly Plaintext::poly(u64 scale, const Base& base) const {
  std::vector<SharedRow> rows;
  for (const u64 prime : base.values()) {
    rows.push_back(rows_.find({scale, prime}).value_or(nullptr));
  }
  if (std::ranges::count(rows, nullptr) > 0) {
    const Lift integers = lift(scale);
    for_each_row(base.size(), n(), [&](size_t i) {
      if (rows[i]) return;
      rows[i] = rows_.store({scale, base[i].value()}, integers.at(base[i]).compute());
    });
  }
  return {base, std::move(rows)};
}

double Plaintext::norm(u64 scale, const NoiseModel& model) const {
  if (worst_case_norm_) return model.worst_norm(t());
  const std::pair key(scale, model.parameters().options.noise.norm);
  if (const std::optional<double> known = norms_.find(key)) return *known;
  return norms_.store(key, model.norm().of_plaintext(*ring_, centred(scale).integers()));
}

std::vector<MapWeight> map_weights(const State& x, MapTerms terms, const LevelPolicy& policy,
                                   const Tick& tick) {
  const u64 scale = policy.model().plain_scale(policy.drop_before_product(x));
  std::vector<MapWeight> weights;
  for (const auto& [k, plaintext] : terms) {
    require(plaintext != nullptr, "a linear map takes plaintexts");
    weights.push_back({plaintext->norm(scale, policy.model()), k != 1});
    if (tick) tick();
  }
  return weights;
}

}  // namespace cyclotome::exact
