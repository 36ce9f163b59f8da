// The transform of a few small factors of m, on many columns at once.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "arith/modulus.hpp"
#include "kernels/table.hpp"
#include "ring/factors.hpp"

namespace cyclotome {

// The tables of one direction. A column holds the factors' axes in C order.
class ColumnStage {
 public:
  ColumnStage(std::span<const Factor> factors, size_t n, const Modulus& q, bool inverse);
  ColumnStage(const ColumnStage&) = delete;
  ColumnStage& operator=(const ColumnStage&) = delete;
  ~ColumnStage() = default;

  // From [length][n / length] to [n / length][length], in another row.
  void run(u64* out, const u64* in, u64 scale) const;

 private:
  // Each appends its passes, and returns the coefficient that each of their positions stands for.
  std::vector<u32> add_matrix(const Factor& factor, kernels::Pass axis);
  std::vector<u32> add_rader(const Factor& factor, kernels::Pass axis);
  void add_butterflies(kernels::Pass axis, int layers, std::span<const u64> twiddles);
  const u64* keep_weights(std::vector<u64> weights);

  Modulus q_;
  bool inverse_;
  const kernels::Table* kernels_;
  size_t count_;
  std::vector<u32> reads_;
  std::vector<u32> writes_;
  std::vector<kernels::Pass> passes_;
  std::deque<std::vector<u64>> weights_;
  std::deque<std::vector<kernels::Multiplier>> twiddles_;
};

// 1, root, root^2 and so on.
std::vector<u64> powers_of(u64 root, size_t count, const Modulus& q);

}  // namespace cyclotome
