#include "scheme/plaintext.hpp"

#include <optional>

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

Lift Plaintext::lift(u64 scale) const { return {centred(scale), t()}; }

template <class Key, class Value, class Compute>
Value Plaintext::recall(Memory<Key, Value>& memory, const Key& key, Compute compute) const {
  constexpr size_t kMostEntries = 16;
  {
    const ForkSafeLock<Plaintext> lock;
    for (const auto& [known, value] : memory) {
      if (known == key) return value;
    }
  }
  Value value = compute();
  std::optional<Value> oldest;  // freed after the lock, as its rows take one of their own
  const ForkSafeLock<Plaintext> lock;
  memory.emplace_back(key, value);
  if (memory.size() > kMostEntries) {
    oldest = std::move(memory.front().second);
    memory.pop_front();
  }
  return value;
}

Poly Plaintext::poly(u64 scale, const Base& base) const {
  return recall(polys_, {scale, base.values()}, [&] {
    const Lift integers = lift(scale);
    return Poly(base, [&](const Prime& prime) { return integers.at(prime).compute(); });
  });
}

double Plaintext::norm(u64 scale, const Ring& ring, const NoiseModel& model) const {
  if (blind_) return model.worst_norm();
  return recall(norms_, {scale, model.parameters().options.model},
                [&] { return model.norm().of_plaintext(ring, centred(scale).integers()); });
}

}  // namespace cyclotome
