// The run-time choice of kernels.
#pragma once

#include <string>
#include <vector>

#include "arith/modulus.hpp"
#include "kernels/table.hpp"

namespace cyclotome::kernels {

// The best set that the CPU has, or the best at or below the one that CYCLOTOME_ISA names. It is
// chosen once. An unknown name is a ParameterError.
const Table& active();

// The sets that this CPU can run, slowest first, and their names.
std::vector<const Table*> runnable();
std::vector<std::string> available();

// The kernels for moduli beyond a runnable set's limit: vector ones if it has any, or else
// portable.
Table for_wide_moduli(const Table& table);

// The fastest set that takes rows of n words below `largest_modulus`.
const Table& select(u64 largest_modulus, size_t n);

inline Divisor divisor(const Modulus& q) { return {q.value(), q.reciprocal()}; }

inline Multiplier multiplier(const Table& table, u64 w, u64 q) {
  Multiplier result{w, 0};
  table.multipliers(&result.value, &result.quotient, 1, q);
  return result;
}

// Kernels for rows of any length: the active set does the whole vectors, and the portable set the
// tail. Its transforms are those of the active set.
const Table& ragged();

}  // namespace cyclotome::kernels
