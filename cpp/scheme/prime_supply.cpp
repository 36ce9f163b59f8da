#include "scheme/prime_supply.hpp"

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
    throw ParameterError(text("There are too few primes of ", bits, " bits: ", size_classes_[bits].taken,
                              " are 1 modulo ", step_, " and coprime to t. Give larger sizes."));
  }
  ++size_classes_[bits].taken;
  return *prime;
}

std::vector<u64> PrimeSupply::take_all(std::span<const i64> sizes) {
  std::vector<u64> primes(sizes.size());
  for (size_t i = sizes.size(); i-- > 0;) primes[i] = take(static_cast<int>(sizes[i]));
  return primes;
}

u64 PrimeSupply::take_at_least(int bits, double least_log) {
  for (bits = std::max(bits, kMinPrimeBits);; ++bits) {
    const std::optional<u64> prime = peek(bits);
    if (prime && std::log2(static_cast<double>(*prime)) >= least_log) return take(bits);
  }
}

std::vector<u64> PrimeSupply::cover(double bits, size_t extra) {
  std::vector<u64> primes;
  for (size_t left = static_cast<size_t>(std::ceil(bits / kFastPrimeLog2)) + extra; left > 0;
       --left) {
    const double share = bits / static_cast<double>(left);
    primes.push_back(take_at_least(static_cast<int>(share) + 1, share));
    bits -= std::log2(static_cast<double>(primes.back()));
  }
  return primes;
}

}  // namespace cyclotome
