// The tensor products, where BFV and BGV differ. Operands have two parts, and results three.
#pragma once

#include "ring/lift.hpp"

namespace cyclotome {

// t * (a x b), or t * (a x a) if b is empty.
LazyParts bgv_tensor(LazyParts a, LazyParts b, u64 t);

// KPZ's P-over-Q product (Algorithms 2 and 3), with R for their P. The result is modulo `working`,
// a subset of b's base, and the auxiliary base R is about as large as that.
LazyParts bfv_tensor(const std::vector<Poly>& a, const std::vector<Poly>& b, u64 t,
                     const Base& working, const Base& auxiliary);

}  // namespace cyclotome
