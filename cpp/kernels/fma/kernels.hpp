// The entries of the FMA table that have files of their own. Those before complex_layer need
// rounding to nearest, which the table's wrappers set.
#pragma once

#include "kernels/table.hpp"

namespace cyclotome::kernels::fma {

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, PrefetchHint hint);
void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted, PrefetchHint hint);
u64 weight(u64 w, u64 q);
void columns(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
             u64* scratch);
void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n);
void small_sums(const MatrixProduct& job, size_t n, u64 q);
void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q);
void complex_layer(const ComplexLayer& layer);
void chacha20(u64* out, const u32* state, size_t n);
void invert_cdf(u64* words, size_t n, const u64* thresholds, size_t count);

}  // namespace cyclotome::kernels::fma
