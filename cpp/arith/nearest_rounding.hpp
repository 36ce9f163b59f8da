// Rounding doubles to the nearest integer, in constant time.
#pragma once

#include <cfenv>
#include <cmath>

namespace cyclotome {

// The nearest integer to an x below 2^52 in size. For a larger x, an integer within one unit in its
// last place.
inline double nearest_integer(double x) {
  const double shift = std::copysign(0x1p52, x);
  return (x + shift) - shift;
}

// Makes this thread round to nearest while it lives, whatever mode other code has left. The
// compiler may move arithmetic on local values across it, but not that on memory.
class RoundingToNearest {
 public:
  RoundingToNearest() { change_to(FE_TONEAREST); }
  RoundingToNearest(const RoundingToNearest&) = delete;
  RoundingToNearest& operator=(const RoundingToNearest&) = delete;
  ~RoundingToNearest() { change_to(saved_); }

 private:
  void change_to(int mode) const {
    if (saved_ != FE_TONEAREST) std::fesetround(mode);
  }

  int saved_ = std::fegetround();
};

}  // namespace cyclotome
