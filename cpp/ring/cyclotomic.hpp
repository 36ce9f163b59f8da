// The m-th cyclotomic ring, for any m.
#pragma once

#include "ring/ring.hpp"

namespace cyclotome {

constexpr size_t kMinDegree = 4;
constexpr size_t kMaxDegree = kernels::kMaxTransformSize;
constexpr u64 kMaxIndex = u64{1} << 20;  // beyond every m of such a degree

// phi(m), for m up to kMaxIndex.
size_t ring_degree(u64 m);
RingShape ring_shape(u64 m);
std::shared_ptr<const Ring> make_ring(u64 m);

}  // namespace cyclotome
