// The tensor products, where BFV and BGV differ.
#pragma once

#include <array>

#include "ring/sum.hpp"

namespace cyclotome {

// Three parts, left as sums for the relinearization to finish.
using Tensor = std::array<Sum, 3>;

// t * (a x b) modulo the operands' common base.
Tensor bgv_tensor(std::span<const Poly> a, std::span<const Poly> b, u64 t);

// KPZ's P-over-Q product (Algorithms 2 and 3), with R for their P. The result is modulo `working`,
// a subset of b's base, and the auxiliary base R is about as large as that.
Tensor bfv_tensor(std::span<const Poly> a, std::span<const Poly> b, u64 t, const Base& working,
                  const Base& auxiliary);

}  // namespace cyclotome
