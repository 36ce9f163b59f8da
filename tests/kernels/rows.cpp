// The element-wise kernels and the random ones.
#include <array>

#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

constexpr size_t kLength = 640;

// kernel(out, a) must give element(a[i], i), whether or not out is a.
template <class Kernel, class Element>
void check_elements(const char* name, const Words& a, u64 q, Kernel kernel, Element element) {
  Words expected(kLength);
  for (size_t i = 0; i < kLength; ++i) expected[i] = element(a[i], i) % q;
  Words apart(kLength);
  Words in_place = a;
  kernel(apart.data(), a.data());
  kernel(in_place.data(), in_place.data());
  expect(apart == expected && in_place == expected, name, ", q=", q);
}

void check_arithmetic(const Table& table, u64 q) {
  Words b = edgy_words(kLength, q);
  std::ranges::rotate(b.begin() + (kLength / 2), b.begin() + (kLength / 2) + 1, b.end());
  std::fill_n(b.begin(), 8, 1);
  check_elements(
      "add", edgy_words(kLength, q), q,
      [&](u64* out, const u64* a) { table.add(out, a, b.data(), kLength, q); },
      [&](u64 a, size_t i) { return a + b[i]; });
  check_elements(
      "subtract", edgy_words(kLength, q), q,
      [&](u64* out, const u64* a) { table.subtract(out, a, b.data(), kLength, q); },
      [&](u64 a, size_t i) { return a + q - b[i]; });
  const Words bits = random_words(kLength, 2);
  for (const u64 w : {u64{0}, u64{1}, q - 1, random_word() % q}) {
    check_elements(
        "add_where", edgy_words(kLength, 2 * q), q,
        [&](u64* out, const u64* a) { table.add_where(out, a, bits.data(), w, kLength, q); },
        [&](u64 a, size_t i) { return a + (bits[i] * w); });
  }
}

// The first half moves in whole lines, as under an automorphism, and the rest at random.
void check_gather(const Table& table) {
  const Words in = random_words(kLength, ~u64{0});
  std::vector<u32> sources(kLength);
  Words expected(kLength);
  for (size_t i = 0; i < kLength; ++i) {
    sources[i] = static_cast<u32>(i < kLength / 2 ? i ^ 0x15 : random_word() % kLength);
    expected[i] = in[sources[i]];
  }
  Words out(kLength);
  table.gather(out.data(), in.data(), sources.data(), kLength);
  expect(out == expected, "gather");
}

// The state and the block of RFC 8439, section 2.3.2.
void check_chacha20(const Table& table) {
  std::array<u32, 16> state = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574,
                               0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c,
                               0x13121110, 0x17161514, 0x1b1a1918, 0x1f1e1d1c,
                               0x00000001, 0x09000000, 0x4a000000, 0x00000000};
  const Words block = {0x15593bd1e4e7f110, 0xc47120a31fdd0f50, 0x0368c033c7f4d1c7,
                       0x4e6cd4c39aaa2204, 0x09aa9f07466482d2, 0xa2028bd905d7c214,
                       0xb94e16ded19c12b5, 0x4e3c50a2e883d0cb};
  Words out(kLength);
  table.chacha20(out.data(), state.data(), kLength);
  expect(std::equal(block.begin(), block.end(), out.begin()), "chacha20, RFC 8439");

  Words expected(kLength);
  for (const u32 counter : {u32{0}, u32{0x7ffffff9}, u32{0xffffffff - (kLength / 8)}}) {
    for (u32& word : state) word = static_cast<u32>(random_word());
    state[12] = counter;
    kernels::kPortable.chacha20(expected.data(), state.data(), kLength);
    table.chacha20(out.data(), state.data(), kLength);
    expect(out == expected, "chacha20 from block ", counter);
  }
}

void check_invert_cdf(const Table& table, size_t count) {
  Words thresholds = edgy_words(32, u64{1} << 63);
  thresholds.resize(count);
  std::ranges::sort(thresholds);
  Words words = edgy_words(kLength, ~u64{0});
  for (size_t i = 0; i < 6 * count; ++i) words[i] = (2 * thresholds[i / 6]) + (i % 6) - 2;
  Words expected;
  for (const u64 word : words) {
    const u64 magnitude = std::ranges::count_if(thresholds, [&](u64 t) { return word / 2 >= t; });
    expected.push_back(word % 2 == 1 ? 0 - magnitude : magnitude);
  }
  table.invert_cdf(words.data(), kLength, thresholds.data(), count);
  expect(words == expected, "invert_cdf, ", count, " thresholds");
}

}  // namespace

void check_rows(const Table& table) {
  for (const u64 q : moduli(table)) check_arithmetic(table, q);
  check_gather(table);
}

void check_random(const Table& table) {
  check_chacha20(table);
  for (const size_t count : {0, 1, 29}) check_invert_cdf(table, count);
}

}  // namespace cyclotome::testing
