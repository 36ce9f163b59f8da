// Hands out distinct transform primes by size.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "scheme/parameters.hpp"

namespace cyclotome {

// The primes of each size come largest first, so the sizes alone decide the primes.
class PrimeSupply {
 public:
  // No prime will divide an avoided number.
  PrimeSupply(const RingShape& ring, std::vector<u64> avoided)
      : step_(ring.prime_step), avoided_(std::move(avoided)) {}

  // Takes all primes back, and remembers where they are.
  void reset();

  // A prime of exactly this size, or a ParameterError if they have run out.
  u64 take(int bits);
  // One of each size, where the last of a size is its largest.
  std::vector<u64> take_all(std::span<const i64> sizes);
  // A prime of this size or, if they have run out, of the next size that has one.
  u64 take_at_least(int bits, double least_log = 0);
  // Primes of about equal size whose product has at least `bits` bits: the fewest that the vector
  // kernels allow, and `extra` more.
  std::vector<u64> cover(double bits, size_t extra = 0);

 private:
  struct SizeClass {
    std::vector<u64> found;
    size_t taken = 0;
    bool complete = false;  // there are no more to find
  };

  std::optional<u64> peek(int bits);

  u64 step_;
  std::vector<u64> avoided_;
  std::map<int, SizeClass> size_classes_;
};

}  // namespace cyclotome
