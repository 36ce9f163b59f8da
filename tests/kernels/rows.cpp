// The element-wise kernels and the random ones.
#include <array>

#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

// kernel(out, a) must give element(a[i], i), whether or not out is a.
template <class Kernel, class Element>
void check_elements(const char* name, const Words& a, u64 q, Kernel kernel, Element element) {
  const size_t n = a.size();
  Words expected(n);
  for (size_t i = 0; i < n; ++i) expected[i] = element(a[i], i) % q;
  Words apart(n);
  Words in_place = a;
  kernel(apart.data(), a.data());
  kernel(in_place.data(), in_place.data());
  expect(apart == expected && in_place == expected, name, ", n=", n, " q=", q);
}

void check_arithmetic(const Table& table, size_t n, u64 q) {
  Words b = edgy_words(n, q);
  const auto middle = b.begin() + (std::ssize(b) / 2);
  std::ranges::rotate(middle, middle + 1, b.end());
  std::fill_n(b.begin(), std::min<size_t>(n, 8), 1);
  check_elements(
      "add", edgy_words(n, q), q,
      [&](u64* out, const u64* a) { table.add(out, a, b.data(), n, q); },
      [&](u64 a, size_t i) { return a + b[i]; });
  check_elements(
      "subtract", edgy_words(n, q), q,
      [&](u64* out, const u64* a) { table.subtract(out, a, b.data(), n, q); },
      [&](u64 a, size_t i) { return a + q - b[i]; });
  const Words bits = random_words(n, 2);
  for (const u64 w : {u64{0}, u64{1}, q - 1, random_word() % q}) {
    check_elements(
        "add_where", edgy_words(n, 2 * q), q,
        [&](u64* out, const u64* a) { table.add_where(out, a, bits.data(), w, n, q); },
        [&](u64 a, size_t i) { return a + (bits[i] * w); });
  }
}

template <class Source>
void check_gather(const Table& table, size_t n, const char* name, Source source) {
  const Words in = random_words(n, ~u64{0});
  std::vector<u32> sources(n);
  Words expected(n);
  for (size_t i = 0; i < n; ++i) {
    sources[i] = static_cast<u32>(source(i) % n);
    expected[i] = in[sources[i]];
  }
  Words out(n);
  table.gather(out.data(), in.data(), sources.data(), n);
  expect(out == expected, "gather ", name, ", n=", n);
}

// An automorphism moves whole lines in a power-of-two ring, and rotates runs in the others.
void check_gathers(const Table& table, size_t n) {
  check_gather(table, n, "of lines", [](size_t i) { return i ^ 0x15; });
  check_gather(table, n, "at random", [](size_t) { return random_word(); });
  check_gather(table, n, "backwards", [n](size_t i) { return n + 2 - i; });
  for (const size_t run : {size_t{6}, size_t{12}, size_t{30}, n}) {
    for (size_t step = 0; step <= 8; ++step) {
      check_gather(table, n, "of runs",
                   [=](size_t i) { return i - (i % run) + ((i + step) % run); });
    }
  }
  for (size_t lane = 0; lane < 8; ++lane) {
    check_gather(table, n, "of runs with one stray word",
                 [=](size_t i) { return i + (i % 8 == lane ? 20 : 3); });
  }
}

void check_thresholds(const Table& table, size_t n, size_t count) {
  Words thresholds = edgy_words(32, u64{1} << 63);
  thresholds.resize(count);
  std::ranges::sort(thresholds);
  Words words = edgy_words(n, ~u64{0});
  for (size_t i = 0; i < std::min(n, 6 * count); ++i)
    words[i] = (2 * thresholds[i / 6]) + (i % 6) - 2;
  Words expected;
  for (const u64 word : words) {
    const u64 magnitude = std::ranges::count_if(thresholds, [&](u64 t) { return word / 2 >= t; });
    expected.push_back(word % 2 == 1 ? 0 - magnitude : magnitude);
  }
  table.invert_cdf(words.data(), n, thresholds.data(), count);
  expect(words == expected, "invert_cdf, ", count, " thresholds, n=", n);
}

}  // namespace

void check_rows(const Table& table, size_t n) {
  for (const u64 q : moduli(table)) check_arithmetic(table, n, q);
  check_gathers(table, n);
}

// The state and the block of RFC 8439, section 2.3.2.
void check_chacha20(const Table& table) {
  constexpr size_t kLength = 640;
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

void check_invert_cdf(const Table& table, size_t n) {
  for (const size_t count : {0, 1, 29}) check_thresholds(table, n, count);
}

}  // namespace cyclotome::testing
