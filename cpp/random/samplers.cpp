#include "random/samplers.hpp"

#include <algorithm>
#include <bit>

#include "kernels/dispatch.hpp"

namespace cyclotome {
namespace {

// Cuts uniform words to the modulus's length, moves those below it to the front, and counts them.
size_t keep_below(u64 modulus, std::span<u64> words) {
  const u64 mask = std::bit_ceil(modulus) - 1;
  u64 rejected = 0;
  for (u64& word : words) {
    word &= mask;
    rejected |= modulus - 1 - word;
  }
  if (rejected >> 63 == 0) return words.size();
  return words.size() - std::ranges::remove_if(words, [=](u64 x) { return x >= modulus; }).size();
}

}  // namespace

// round(2^63 * P(|x| <= k)) for k = 0, 1, ..., as long as that is below 2^63.
const std::array<u64, kMaxError> kGaussianThresholds = {
    0x1001f9a1b2ca9468, 0x2e7cf3ef07836cb6, 0x48ca7e85d834a57a, 0x5d5d51778f760881,
    0x6bf35598550421b0, 0x7552dc90807bbed6, 0x7ac8820561a4c975, 0x7daa6596524b7ffd,
    0x7f0b8114bba4ecb9, 0x7fa4a9fc5ea574e9, 0x7fe0e1077aef391a, 0x7ff6563f810f15d0,
    0x7ffd4490999bc595, 0x7fff4c0804cd386e, 0x7fffd5e18e7fda18, 0x7ffff709c679c2ee,
    0x7ffffe445c790f6c, 0x7fffffb20f7aa54a, 0x7ffffff3903d235d, 0x7ffffffe32b06d1d,
    0x7fffffffc35125cc, 0x7ffffffff8c11765, 0x7fffffffff36fe33, 0x7fffffffffec3bf8,
    0x7ffffffffffe3c8b, 0x7fffffffffffdb75, 0x7ffffffffffffd51, 0x7fffffffffffffd2,
    0x7ffffffffffffffd};

Row sample_gaussian(Stream& stream, size_t count) {
  Row samples(count, Secrecy::kSecret);
  stream.fill(samples.words());
  kernels::select(0, count).invert_cdf(samples.data(), count, kGaussianThresholds.data(),
                                       kGaussianThresholds.size());
  return samples;
}

Row sample_ternary(Stream& stream, size_t count) {
  Row samples(count, Secrecy::kSecret);
  stream.fill(samples.words());
  for (u64& word : samples.words()) word = static_cast<u64>((u128{word} * 3) >> 64) - 1;
  return samples;
}

// Puts each sign at a uniform empty position. Scanning all positions keeps the time constant.
Row sample_sparse(Stream& stream, size_t count, size_t weight) {
  Row samples(count, Secrecy::kSecret);
  std::ranges::fill(samples.words(), 0);
  Row draws(2 * weight, Secrecy::kSecret);
  stream.fill(draws.words());
  for (size_t i = 0; i < weight; ++i) {
    const u64 sign = (draws[2 * i] & 2) - 1;
    auto ahead = static_cast<u64>((u128{draws[(2 * i) + 1]} * (count - i)) >> 64);
    for (u64& word : samples.words()) {
      const u64 empty = ~word & 1;
      const u64 arrived = ((ahead - 1) & ~ahead) >> 63;
      word |= sign & (0 - (empty & arrived));
      ahead -= empty;
    }
  }
  return samples;
}

// Most primes are just below a power of two, so that whole batches are kept. The batches of a round
// are drawn straight into `out`, and all but the last are used up.
void sample_uniform(Stream& stream, u64 modulus, std::span<u64> out) {
  constexpr size_t kMaxRound = 8 * Stream::kBatchWords;
  while (out.size() >= Stream::kBatchWords) {
    const auto round =
        out.first(std::min(out.size() - (out.size() % Stream::kBatchWords), kMaxRound));
    stream.fill(round);
    out = out.subspan(keep_below(modulus, round));
  }
  while (!out.empty()) {
    Row batch(Stream::kBatchWords, Secrecy::kSecret);
    stream.fill(batch.words());
    const size_t count = std::min(keep_below(modulus, batch.words()), out.size());
    std::copy_n(batch.data(), count, out.data());
    out = out.subspan(count);
  }
}

// The high bits of a few batches, which their own residues leave unused, make one more batch.
void sample_uniform_densely(Stream& stream, u64 modulus, std::span<u64> out) {
  constexpr size_t kBatch = Stream::kBatchWords;
  const auto bits = static_cast<size_t>(std::bit_width(modulus));
  const size_t spare = 64 - bits;
  const size_t batches = (bits + spare - 1) / spare;
  while (out.size() >= (batches + 1) * kBatch) {
    stream.fill(out.first(batches * kBatch));
    u64* const extra = &out[batches * kBatch];
    for (size_t i = 0; i < kBatch; ++i) extra[i] = out[i] >> bits;
    for (size_t batch = 1; batch < batches; ++batch) {
      const u64* const words = &out[batch * kBatch];
      for (size_t i = 0; i < kBatch; ++i) extra[i] = (extra[i] << spare) | (words[i] >> bits);
    }
    out = out.subspan(keep_below(modulus, out.first((batches + 1) * kBatch)));
  }
  sample_uniform(stream, modulus, out);
}

void sample_uniform(const Seed& seed, u64 modulus, std::span<u64> out) {
  Stream stream(seed, modulus);
  sample_uniform(stream, modulus, out);
}

}  // namespace cyclotome
