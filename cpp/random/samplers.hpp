// The distributions of secrets, errors and masks.
#pragma once

#include <array>

#include "base/row.hpp"
#include "random/stream.hpp"

namespace cyclotome {

constexpr double kErrorDeviation = 3.19;
// Larger errors have a probability below 2^-64 together, and are never drawn.
constexpr size_t kMaxError = 29;
extern const std::array<u64, kMaxError> kGaussianThresholds;

// Discrete Gaussians, as signed words in a secret row. Constant time.
Row sample_gaussian(Stream& stream, size_t count);

// -1, 0 and 1 with equal odds (to 2^-64), as signed words in a secret row. Constant time.
Row sample_ternary(Stream& stream, size_t count);

// The same, but exactly `weight` of them are not 0, at uniform places.
Row sample_sparse(Stream& stream, size_t count, size_t weight);

// Uniform residues, by rejection sampling. The time shows which words were rejected, and so nothing
// of those that are kept.
void sample_uniform(Stream& stream, u64 modulus, std::span<u64> out);
// Other such residues, from fewer words of the stream: four for every five, modulo 50 bits.
void sample_uniform_densely(Stream& stream, u64 modulus, std::span<u64> out);

// Uniform public residues, from Stream(seed, modulus). Each modulus has its
// own stream, so any row can be expanded alone.
void sample_uniform(const Seed& seed, u64 modulus, std::span<u64> out);

}  // namespace cyclotome
