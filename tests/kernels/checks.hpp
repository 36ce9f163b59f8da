// The checks that every set of kernels must pass.
#pragma once

#include <stdexcept>

#include "base/errors.hpp"
#include "kernels/support.hpp"

namespace cyclotome::testing {

template <class... Description>
void expect(bool holds, const Description&... description) {
  if (!holds) throw std::runtime_error(text(description...));
}

// Tiny, even and prime moduli, and those on both sides of each size at which a set changes method.
inline Words moduli(const Table& table) {
  Words all = {2, 3, 4, 257, 65536, 65537, 1000000, (u64{1} << 32) - 1, (u64{3} << 48) + 2};
  for (const int bits : {30, 36, 44, 46, 47, 48, 49, 50, 60}) {
    for (const int offset : {-2, -1, 0, 1}) all.push_back((u64{1} << bits) + offset);
  }
  std::erase_if(all, [&](u64 q) { return q >= table.modulus_limit; });
  return all;
}

// Of each eight words, the first is the largest, the second is 0, and two more are near those ends.
// So rows made by this have their extremes in the same places.
inline Words edgy_words(size_t n, u64 limit) {
  Words words = random_words((n + 7) / 8 * 8, limit);
  for (size_t i = 0; i < n; i += 8) {
    words[i] = limit - 1;
    words[i + 1] = 0;
    words[i + 2] = limit - 1 - (words[i + 2] >> 12);
    words[i + 3] >>= 12;
  }
  words.resize(n);
  return words;
}

// `longest` is the largest n to try.
void check_transforms(const Table& table, size_t longest);
void check_columns(const Table& table);
void check_sums(const Table& table);
void check_complex_layers(const Table& table);
void check_chacha20(const Table& table);

// These take rows of n words.
void check_short_sums(const Table& table, size_t n);
void check_rounded_sum(const Table& table, size_t n);
void check_rows(const Table& table, size_t n);
void check_invert_cdf(const Table& table, size_t n);

// Runs those on lengths that the set itself may not take.
void check_any_length(const Table& table);

// The kernels for wide moduli and the complex FFT on eight lanes, as AVX-512 has them, in code that
// any CPU runs.
Table wide_in_eight_lanes();

}  // namespace cyclotome::testing
