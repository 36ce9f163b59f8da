#include "random/prf.hpp"

#include "base/errors.hpp"

namespace cyclotome {
namespace {

constexpr size_t kHashKeyShift = 2;
constexpr size_t kSeedWords = std::tuple_size_v<Seed>;

std::array<u128, 2> nh_hashes(std::span<const u64> words, const u64* key) {
  std::array<u128, 2> sums{};
  for (size_t i = 0; i < words.size(); i += 2) {
    const auto term = [&](const u64* at) {
      return u128{words[i] + at[0]} * (words[i + 1] + at[1]);
    };
    sums[0] += term(key + i);
    sums[1] += term(key + i + kHashKeyShift);
  }
  return sums;
}

}  // namespace

Cascade& Cascade::add(u64 word) {
  Stream(key_, word).fill(key_);
  return *this;
}

Cascade& Cascade::add_all(std::span<const u64> words) {
  add(words.size());
  for (const u64 word : words) add(word);
  return *this;
}

Prf::Prf(std::span<const u64> secret, size_t n)
    : keys_(n + kHashKeyShift + kSeedWords, Secrecy::kSecret) {
  require(n % 2 == 0, "NH takes words in pairs");
  Cascade cascade;
  cascade.add_all(secret);
  cascade.stream().fill(keys_.words());
}

Stream Prf::stream(std::span<const u64> words, const std::vector<SharedRow>& rows) const {
  Cascade cascade(keys_.words().last<kSeedWords>());
  cascade.add_all(words);
  cascade.add(rows.size());
  for (const SharedRow& row : rows) {
    require(row->size() + kHashKeyShift + kSeedWords == keys_.size(), "a row has n words");
    for (const u128 hash : nh_hashes(row->words(), keys_.data())) {
      cascade.add(static_cast<u64>(hash)).add(static_cast<u64>(hash >> 64));
    }
  }
  return cascade.stream();
}

}  // namespace cyclotome
