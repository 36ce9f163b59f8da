#pragma once

#include <algorithm>

#include "base/recent_values.hpp"
#include "base/threads.hpp"
#include "ring/poly.hpp"

namespace cyclotome {

// The latest Capacity rows of a plaintext, by its scale and their prime. It is safe to share
// between threads.
template <class Scale, size_t Capacity>
class RowCache {
 public:
  // The rows at these primes. Only if some are missing does it call prepare(), for the RowAt that
  // makes them.
  template <class Prepare>
  RowAt get(const Scale& scale, const Base& base, Prepare prepare) {
    std::vector<SharedRow> rows;
    for (const u64 prime : base.values()) {
      rows.push_back(rows_.find({scale, prime}).value_or(nullptr));
    }
    if (std::ranges::count(rows, nullptr) > 0) {
      const RowAt make = prepare();
      for_each_row(base.size(), base.n(), [&](size_t i) {
        if (!rows[i]) rows[i] = rows_.store({scale, base[i].value()}, make(base[i]));
      });
    }
    return Poly(base, std::move(rows)).rows();
  }

  size_t words() const {
    return rows_.total([](const SharedRow& row) { return row->size(); });
  }

 private:
  RecentValues<std::pair<Scale, u64>, SharedRow, Capacity> rows_;
};

}  // namespace cyclotome
