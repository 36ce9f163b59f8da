// RNS base extension and scaling, used by every product, modulus switch and key switch.
#pragma once

#include "ring/lift.hpp"

namespace cyclotome {

// Base extension: lifts the parts from modulo From to the integers, and reduces them modulo To.
LazyParts extend(const LazyParts& parts, const Base& from, const Base& to,
                 const Lifter& lifter = Lift::exact);

// round(multiplier * To/From * x) modulo To, for parts modulo From and any two bases (KPZ, Appendix
// E). It drops primes, switches to another base, and scales a product. With Lift::fast it is BEHZ's
// RNS floor instead, which falls short of the floor by less than the number of primes lost.
LazyParts rescale(LazyParts parts, const Base& from, const Base& to, i64 multiplier = 1,
                  const Lifter& lifter = Lift::exact);

}  // namespace cyclotome
