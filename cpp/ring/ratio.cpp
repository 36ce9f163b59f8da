#include "ring/ratio.hpp"

namespace cyclotome {
namespace {

u64 product(const std::vector<u64>& factors, const Modulus& q) {
  u64 product = 1;
  for (const u64 factor : factors) product = q.multiply(product, factor);
  return product;
}

}  // namespace

Ratio::Ratio(i64 integer) : negative_(integer < 0) {
  const u64 size = negative_ ? 0 - static_cast<u64>(integer) : static_cast<u64>(integer);
  if (size != 1) above_.push_back(size);
}

Ratio operator*(Ratio a, const Ratio& b) {
  a.above_.insert(a.above_.end(), b.above_.begin(), b.above_.end());
  a.below_.insert(a.below_.end(), b.below_.begin(), b.below_.end());
  a.negative_ = a.negative_ != b.negative_;
  return a;
}

u64 Ratio::modulo(const Modulus& q) const {
  const u64 above = product(above_, q);
  const u64 size = below_.empty() ? above : q.divide(above, product(below_, q));
  return negative_ ? q.negate(size) : size;
}

}  // namespace cyclotome
