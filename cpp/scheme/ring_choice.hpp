// The rings that have the slots which the options ask for.
#pragma once

#include <vector>

#include "scheme/parameters.hpp"

namespace cyclotome {

constexpr u64 kMaxChosenIndex = u64{1} << 18;

// Throws a ParameterError that says why, if the ring lacks the slots or the field.
void check_slots(const Options& options, u64 m);

// Those worth a try, by rising degree: each is faster than all that are larger. With `dense`, a
// slot is at most a few times as large as its field.
std::vector<RingShape> rings_with_slots(const Options& options, bool dense);

}  // namespace cyclotome
