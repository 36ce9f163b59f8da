#include "ring/short_row.hpp"

#include <algorithm>
#include <bit>

namespace cyclotome {

SharedRow shorten(const SharedRow& coefficients, const RingShape& ring) {
  const size_t size = coefficients->size();
  if (!std::has_single_bit(ring.m) || size <= kMinShortRow) return coefficients;
  size_t powers = size / kMinShortRow;  // its lowest bit is k
  for (size_t i = 1; i < size && powers % 2 == 0; ++i) powers |= (*coefficients)[i] != 0 ? i : 0;
  const size_t step = size_t{1} << std::countr_zero(powers);
  if (step == 1) return coefficients;
  Row row(size / step, coefficients->secrecy());
  for (size_t i = 0; i < row.size(); ++i) row[i] = (*coefficients)[i * step];
  return share(std::move(row));
}

SharedRow short_evaluations(const RowSum& coefficients, const Prime& prime) {
  Row row(coefficients.n(), coefficients.secrecy());
  coefficients.write(row.data());
  prime.transforms_run.fetch_add(1, std::memory_order_relaxed);
  prime.transform().forward_short(row);
  return share(std::move(row));
}

// A run's length is a constant in each loop, so that the compiler can use vectors.
void expand_runs(std::span<u64> out, const Row& row, size_t first, size_t n) {
  const int shift = std::countr_zero(n / row.size());
  const auto by_runs = [&, to = out.data(), from = row.data()]<size_t Length> {
    for (size_t at = 0; at < out.size(); at += Length) {
      std::fill_n(to + at, Length, from[(first + at) >> shift]);
    }
  };
  shift < 3 ? by_runs.operator()<2>() : by_runs.operator()<8>();
}

}  // namespace cyclotome
