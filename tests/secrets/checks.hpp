// Run under valgrind. Secrets are marked as undefined memory, so that memcheck reports each branch
// and each address that depends on them. It does not see a division by or of a secret.
#pragma once

#include <valgrind/memcheck.h>

#include <algorithm>
#include <iostream>
#include <string>

#include "kernels/dispatch.hpp"
#include "rlwe/keys.hpp"

namespace cyclotome::testing {

constexpr size_t kDegree = 1024;  // the least whose rows are pooled
constexpr Seed kPublicSeed = {1, 2, 3, 4};

inline void taint(std::span<const u64> words) {
  VALGRIND_MAKE_MEM_UNDEFINED(words.data(), words.size_bytes());
}

inline bool is_tainted(const Row& row) {
  u64 undefined_bits = 0;
  return VALGRIND_GET_VBITS(row.data(), &undefined_bits, sizeof(u64)) == 1 && undefined_bits != 0;
}

inline Stream secret_stream() {
  const Seed key = {5, 6, 7, 8};
  taint(key);
  return {key, 0};
}

// The result must depend on the secret, or the work was not on one.
inline bool check(const std::string& what, const std::function<bool()>& work) {
  const auto before = VALGRIND_COUNT_ERRORS;
  const bool passed = work() && VALGRIND_COUNT_ERRORS == before;
  std::cout << kernels::active().name << ", " << what << (passed ? ": passed\n" : ": FAILED\n");
  return passed;
}

inline bool pool_is_tainted(size_t words) {
  std::vector<Row> rows;
  while (rows.size() < 1000) rows.emplace_back(words);
  const bool tainted = std::ranges::any_of(rows, is_tainted);
  for (Row& row : rows) wipe(row.data(), words * sizeof(u64));
  return tainted;
}

inline Row tainted_copy(const rlwe::Secret& secret) {
  Row coefficients = secret.coefficients().copy();
  taint(coefficients.words());
  return coefficients;
}

bool exact_schemes_pass();
bool ckks_passes();
bool several_parties_pass();

}  // namespace cyclotome::testing
