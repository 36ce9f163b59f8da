#pragma once

#include <map>
#include <optional>

#include "model/rlwe_parameters.hpp"

namespace cyclotome {

// The engine's one search for primes. It hands out distinct primes that are 1 modulo `step`, by bit
// length. Those of one length come in descending order, so a list of lengths determines the primes.
class PrimeSupply {
 public:
  // No prime will divide an avoided number.
  explicit PrimeSupply(u64 step, std::vector<u64> avoided = {})
      : step_(step), avoided_(std::move(avoided)) {}

  // Makes all primes available again, without repeating the search for them.
  void reset();

  // The prime that take(bits) would give, if there is one.
  std::optional<u64> peek(int bits);
  // A prime of exactly this size, or a ParameterError if they have run out.
  u64 take(int bits);
  // One prime for each entry. They are taken from the last entry to the first.
  std::vector<u64> take_all(std::span<const i64> sizes);
  // A prime p >= 2^min_log, of the smallest size from `bits` upwards that still has one.
  u64 take_at_least(int bits, double min_log = 0);
  // So many primes of about equal size, whose bit lengths add up to `bits` if those sizes have any.
  std::vector<u64> take_evenly(int bits, int count);
  // Primes of about equal size whose product has at least `bits` bits: the fewest that the vector
  // kernels allow, and `extra` more.
  std::vector<u64> cover(double bits, size_t extra = 0);

 private:
  struct SizeClass {
    std::vector<u64> found;
    size_t taken = 0;
    bool complete = false;  // there are no more to find
  };

  u64 step_;
  std::vector<u64> avoided_;
  std::map<int, SizeClass> size_classes_;
};

// The primes of the modulus E of a double decomposition, or none for any other shape. The keys
// modulo E reveal nothing that those modulo QP do not, so E does not count against security.
std::vector<u64> exact_primes(const RingShape& ring, std::span<const u64> q, const KeyPlan& plan);

}  // namespace cyclotome
