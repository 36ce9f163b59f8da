// Slot encoding, for a prime t = 1 mod m on a power-of-two ring.
#pragma once

#include <vector>

#include "ring/ring.hpp"

namespace cyclotome {

// X -> X^5 rotates both rows of slots one step to the left, and X -> X^-1 swaps the rows.
constexpr u64 kSlotGenerator = 5;

bool has_slots(const RingShape& ring, u64 t);

// The largest prime of this many bits that gives n slots.
u64 batching_prime(i64 bits, i64 n);

// Slot (r, j) of the shape (2, n/2) is the evaluation at z^((-1)^r * 5^j), where z is the smallest
// primitive m-th root of unity modulo t. All rows are in [0, t).
class SlotEncoder {
 public:
  SlotEncoder(const Ring& ring, const Modulus& t);

  Row encode(const Row& slots) const;
  Row decode(Row coefficients) const;

 private:
  std::unique_ptr<const Transform> transform_;
  std::vector<u32> positions_;  // of each slot among the evaluations
};

}  // namespace cyclotome
