// On X^n + 1, a polynomial in X^k, for a power of two k, has only n / k different evaluations, in
// runs of k. A short row holds each of them once. Slots that repeat encode to such a polynomial.
#pragma once

#include "ring/base.hpp"

namespace cyclotome {

constexpr size_t kMinShortRow = 128;  // words, as the vector kernels take them

// The coefficients of 1, X^k, X^2k and so on, for the largest k that leaves out only zeros and
// still suits the vector kernels. On other rings k is 1. The time depends on k.
SharedRow shorten(const SharedRow& coefficients, const RingShape& ring);

// The evaluations of such coefficients, as a row of the same length.
SharedRow short_evaluations(const RowSum& coefficients, const Prime& prime);

// Writes the evaluations from position `first` on, of the n that a row stands for.
void expand_runs(std::span<u64> out, const Row& row, size_t first, size_t n);

}  // namespace cyclotome
