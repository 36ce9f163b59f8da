// The choice of cyclotomic rings by their number of slots and their slot field.
#pragma once

#include "exact/parameters/options.hpp"

namespace cyclotome::exact {

constexpr u64 kMaxChosenIndex = u64{1} << 18;

// Throws a ParameterError that says why, if the ring lacks the slots or the field.
void check_slots(const Options& options, u64 m);

// The rings that have the slots, by ascending degree, leaving out any for which a larger ring is as
// fast. With `dense`, a slot's degree is at most 48, or four times that of the field.
std::vector<RingShape> rings_with_slots(const Options& options, bool dense);

}  // namespace cyclotome::exact
