#include "random/prf.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

constexpr size_t kHashKeyShift = 2;
constexpr size_t kSeedWords = std::tuple_size_v<Seed>;

class Cascade {
 public:
  Cascade() = default;
  explicit Cascade(std::span<const u64> key) { std::ranges::copy(key, key_.begin()); }
  Cascade(const Cascade&) = delete;
  Cascade& operator=(const Cascade&) = delete;
  ~Cascade() { wipe(key_.data(), sizeof key_); }

  void add(u64 word) { Stream(key_, word).fill(key_); }
  void add_wide(u128 words) {
    add(static_cast<u64>(words));
    add(static_cast<u64>(words >> 64));
  }
  // The length comes first, so that no input is a prefix of another.
  void add_all(std::span<const u64> words) {
    add(words.size());
    for (const u64 word : words) add(word);
  }
  Stream stream() const { return {key_, 0}; }

 private:
  Seed key_{};
};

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

Prf::Prf(std::span<const u64> secret, size_t n)
    : keys_(n + kHashKeyShift + kSeedWords, Secrecy::kSecret) {
  require(n % 2 == 0, "NH takes words in pairs");
  Cascade cascade;
  cascade.add_all(secret);
  cascade.stream().fill(keys_.words());
}

Stream Prf::stream(std::span<const u64> words, const std::vector<SharedRow>& rows) const {
  Cascade cascade(keys_.words().last(kSeedWords));
  cascade.add_all(words);
  cascade.add(rows.size());
  for (const SharedRow& row : rows) {
    require(row->size() + kHashKeyShift + kSeedWords == keys_.size(), "a row has n words");
    for (const u128 hash : nh_hashes(row->words(), keys_.data())) cascade.add_wide(hash);
  }
  return cascade.stream();
}

}  // namespace cyclotome
