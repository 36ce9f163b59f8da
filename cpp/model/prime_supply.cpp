#include "model/prime_supply.hpp"

#include <algorithm>
#include <cmath>

#include "arith/primes.hpp"
#include "base/errors.hpp"

namespace cyclotome {

void PrimeSupply::reset() {
  for (auto& [bits, size_class] : size_classes_) size_class.taken = 0;
}

std::optional<u64> PrimeSupply::peek(int bits) {
  SizeClass& size_class = size_classes_[bits];
  u64 high = size_class.found.empty() ? u64{1} << bits : size_class.found.back();
  while (size_class.taken == size_class.found.size()) {
    const std::optional<u64> prime =
        size_class.complete ? std::nullopt : largest_prime(u64{1} << (bits - 1), high, step_);
    size_class.complete = !prime;
    if (!prime) return std::nullopt;
    high = *prime;
    if (std::ranges::none_of(avoided_, [&](u64 number) { return number % high == 0; })) {
      size_class.found.push_back(high);
    }
  }
  return size_class.found[size_class.taken];
}

u64 PrimeSupply::take(int bits) {
  const std::optional<u64> prime = peek(bits);
  if (!prime) {
    throw ParameterError(text("There are too few primes of ", bits,
                              " bits: ", size_classes_[bits].taken, " are 1 modulo ", step_,
                              " and coprime to t. Give larger sizes."));
  }
  ++size_classes_[bits].taken;
  return *prime;
}

std::vector<u64> PrimeSupply::take_all(std::span<const i64> sizes) {
  std::vector<u64> primes(sizes.size());
  for (size_t i = sizes.size(); i-- > 0;) primes[i] = take(static_cast<int>(sizes[i]));
  return primes;
}

u64 PrimeSupply::take_at_least(int bits, double min_log) {
  for (bits = std::max(bits, kMinPrimeBits);; ++bits) {
    const std::optional<u64> prime = peek(bits);
    if (prime && log2_of(*prime) >= min_log) return take(bits);
  }
}

std::vector<u64> PrimeSupply::take_evenly(int bits, int count) {
  std::vector<u64> primes;
  for (int left = count; left > 0; --left) {
    primes.push_back(take_at_least(bits / left));
    bits -= bits / left;
  }
  return primes;
}

std::vector<u64> PrimeSupply::cover(double bits, size_t extra) {
  std::vector<u64> primes;
  for (size_t left = fast_prime_count(bits) + extra; left > 0; --left) {
    const double share = bits / static_cast<double>(left);
    primes.push_back(take_at_least(static_cast<int>(share) + 1, share));
    bits -= log2_of(primes.back());
  }
  return primes;
}

std::vector<u64> exact_primes(const RingShape& ring, std::span<const u64> q, const KeyPlan& plan) {
  if (plan.shape.key_digits == 0) return {};
  const double bits = rlwe::exact_bits(ring, q.first(plan.reach), plan.special, plan.shape);
  const double share = bits / static_cast<double>(fast_prime_count(bits));
  int size = std::clamp(static_cast<int>(std::ceil(share + 0.01)), 40, kMaxFastPrimeBits);
  PrimeSupply supply(ring.prime_step);
  std::vector<u64> primes;
  while (log2_product(primes) < bits) {
    while (size > 1 && !supply.peek(size)) --size;
    if (size == 1) throw ParameterError("This ring has too few primes for a double decomposition.");
    primes.push_back(supply.take(size));
  }
  return primes;
}

}  // namespace cyclotome
