#include "ring/row_sum.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace cyclotome {

void RowSum::add(const u64* row, u64 limit, u64 weight) {
  rows_.push_back(row);
  weights_.push_back(weight);
  limit_ = std::max(limit_, limit);
}

void RowSum::write(u64* out) const {
  const u64 q = modulus_.value();
  const kernels::Table& table = kernels::select(limit_, n_);
  const bool plain_pair = limit_ == q && size() == 2 && weights_[0] == 1;
  if (plain_pair && weights_[1] == 1) {
    table.add(out, rows_[0], rows_[1], n_, q);
  } else if (plain_pair && weights_[1] == q - 1) {
    table.subtract(out, rows_[0], rows_[1], n_, q);
  } else {
    table.weighted_sum(out, rows_.data(), weights_.data(), size(), n_, kernels::divisor(modulus_));
  }
}

}  // namespace cyclotome
