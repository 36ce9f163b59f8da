// Base extension and scaling, which every product, drop and key switch is made of.
#pragma once

#include "ring/lift.hpp"

namespace cyclotome {

// Base extension: the integers that the parts stand for modulo From, at the primes of To.
LazyParts extend(const LazyParts& parts, const Base& from, const Base& to,
                 const Lifter& lifter = Lift::exact);

// round(multiplier * To/From * x) modulo To, for parts modulo From and any two bases (KPZ, Appendix
// E). It drops primes, switches to another base, and scales a product. With Lift::fast it is BEHZ's
// RNS floor instead, which falls short of the floor by less than the number of primes lost.
LazyParts rescale(LazyParts parts, const Base& from, const Base& to, i64 multiplier = 1,
                  const Lifter& lifter = Lift::exact);

}  // namespace cyclotome
