// Base conversion: a polynomial over the integers, in a form that reduces modulo anything.
#pragma once

#include <functional>
#include <vector>

#include "ring/poly.hpp"
#include "ring/row_sum.hpp"

namespace cyclotome {

enum class Extension : std::uint8_t {
  // The representative in (-Q/2, Q/2]. The overflow is rounded in doubles (Halevi, Polyakov and
  // Shoup), so a value within k^2 * 2^-52 * Q of either end may come out at the other.
  kExact,
  // The representative in [0, Q), plus u * Q for some u in [0, k) (BEHZ's fast conversion).
  kApproximate,
};

// Holds x = sum(y_i * Q/q_i) - v * Q as the rows y_i = x / (Q/q_i) mod q_i and the overflow v.
class Lift {
 public:
  // Gives the coefficients of scale * x modulo a prime.
  using Source = std::function<SharedRow(const Prime& prime, u64 scale)>;

  Lift(const Base& base, const Source& source, Extension extension = Extension::kExact);
  // Signed coefficients in [-limit, limit), for a limit of at most 2^60. Constant time.
  Lift(const Row& integers, u64 limit);

  Secrecy secrecy() const { return rows_.front()->secrecy(); }

  // sum += weight * x. The lift must outlive the sum.
  void add_to(RowSum& sum, u64 weight) const;

 private:
  std::vector<u64> moduli_;
  std::vector<SharedRow> rows_;
  SharedRow overflow_;  // none in an approximate lift
};

}  // namespace cyclotome
