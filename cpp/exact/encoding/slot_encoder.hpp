// Slots of Z_t on a power-of-two ring, for a power t of a prime p = 1 mod 8. Other slots need NTL.
#pragma once

#include <vector>

#include "ring/ring.hpp"

namespace cyclotome::exact {

// The largest prime of this many bits that gives n slots.
u64 batching_prime(i64 bits, i64 n);

// With k slots, plaintexts are polynomials in Y = X^(n/k). Slot (r, j) of the shape (2, k/2) is the
// value at Y = z^((-1)^r * 5^j), where z is the root of order 2k that is smallest modulo p. All
// rows are in [0, t).
class SlotEncoder {
 public:
  static bool supports(const RingShape& ring, u64 t);

  SlotEncoder(size_t n, const Modulus& t, const Modulus& prime);

  size_t size() const { return positions_.size(); }
  u64 root() const { return root_; }
  Row encode(const Row& slots) const;
  Row decode(Row coefficients) const;

 private:
  size_t n_;
  std::vector<u32> positions_;  // of each slot among the evaluations
  u64 root_;
  std::unique_ptr<const Transform> transform_;
};

}  // namespace cyclotome::exact
