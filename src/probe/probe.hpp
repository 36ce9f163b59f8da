// What the files of cyclotome._probe share. A polynomial crosses as a matrix shaped (primes, n), in
// its ring's own basis unless said.
#pragma once

#include "support/bindings.hpp"

namespace cyclotome::bindings {

using In = const Base&;
using Matrix = const Words&;

inline Words to_matrix(const LazyParts& poly, In base, Form form = Form::kCoefficients) {
  Words matrix({base.size(), base.n()});
  u64* out = matrix.mutable_data();
  for (size_t i = 0; i < base.size(); ++i) {
    out = std::ranges::copy(poly(base[i]).at(0).compute(form)->words(), out).out;
  }
  return matrix;
}

inline Poly from_matrix(In base, Matrix matrix, Form form = Form::kEvaluations) {
  require(base.size() > 0 && matrix.ndim() == 2 && std::cmp_equal(matrix.shape(0), base.size()) &&
              std::cmp_equal(matrix.shape(1), base.n()),
          "a polynomial is shaped (primes, n)");
  std::vector<SharedRow> rows;
  for (size_t i = 0; i < base.size(); ++i) {
    Row row(base.n());
    std::copy_n(matrix.data(i), base.n(), row.data());
    require(std::ranges::max(row.words()) < base[i].value(), "a residue is below its prime");
    rows.push_back(share(std::move(row)));
  }
  return {base, std::move(rows), form};
}

void probe_reals(py::module_& module);

}  // namespace cyclotome::bindings
