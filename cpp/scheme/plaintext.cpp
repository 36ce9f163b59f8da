#include "scheme/plaintext.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/fork_safe_lock.hpp"

namespace cyclotome {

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
  auto other = std::make_unique<Plaintext>(ring_, Row(), t_, blind_);
  other->coefficients_ = coefficients_;
  return other;
}

size_t Plaintext::rows_held() const {
  const ForkSafeLock<Plaintext> lock;
  return 1 + rows_.size();
}

Lift Plaintext::lift(u64 scale) const { return {centred(scale), t()}; }

template <class Key, class Value>
std::optional<Value> Plaintext::recall(const Memory<Key, Value>& memory, const Key& key) {
  const ForkSafeLock<Plaintext> lock;
  for (const auto& [known, value] : memory) {
    if (known == key) return value;
  }
  return std::nullopt;
}

template <class Key, class Value>
Value Plaintext::keep(Memory<Key, Value>& memory, const Key& key, Value value, size_t most) {
  std::optional<Value> oldest;  // freed after the lock, as a row takes one of its own
  const ForkSafeLock<Plaintext> lock;
  memory.emplace_back(key, value);
  if (memory.size() > most) {
    oldest = std::move(memory.front().second);
    memory.pop_front();
  }
  return value;
}

Poly Plaintext::poly(u64 scale, const Base& base) const {
  constexpr size_t kMaxRows = 2 * kMaxPrimes;
  std::vector<SharedRow> rows;
  for (const u64 prime : base.values()) {
    rows.push_back(recall(rows_, {scale, prime}).value_or(nullptr));
  }
  if (std::ranges::count(rows, nullptr) > 0) {
    const Lift integers = lift(scale);
    for_each_row(base.size(), n(), [&](size_t i) {
      if (rows[i]) return;
      rows[i] = keep(rows_, {scale, base[i].value()}, integers.at(base[i]).compute(), kMaxRows);
    });
  }
  return {base, std::move(rows)};
}

double Plaintext::norm(u64 scale, const NoiseModel& model) const {
  constexpr size_t kMaxNorms = 16;
  if (blind_) return model.worst_norm(t());
  const std::pair key(scale, model.parameters().options.model);
  if (const std::optional<double> known = recall(norms_, key)) return *known;
  return keep(norms_, key, model.norm().of_plaintext(*ring_, centred(scale).integers()),
              kMaxNorms);
}

std::vector<MapWeight> map_weights(const State& x,
                                   std::span<const std::pair<u64, const Plaintext*>> terms,
                                   const NoiseModel& model, const Tick& tick) {
  const u64 scale = model.plain_scale(model.settle(x));
  std::vector<MapWeight> weights;
  for (const auto& [k, plaintext] : terms) {
    require(plaintext != nullptr, "a linear map takes plaintexts");
    weights.push_back({plaintext->norm(scale, model), k != 1});
    if (tick) tick();
  }
  return weights;
}

}  // namespace cyclotome
