// Rings, polynomials, base conversion and scaling. Polynomials cross as their coefficients.
#include "bindings.hpp"
#include "ring/naive.hpp"
#include "ring/power_of_two.hpp"
#include "ring/sum.hpp"

namespace cyclotome::bindings {
namespace {

Words to_matrix(const Poly& poly) { return to_array({&poly, 1})[py::int_(0)].cast<Words>(); }

// Rows of coefficients or of evaluations, exactly as the polynomial holds them.
Poly relabel(const Poly& poly, Form form) {
  return {poly.base(), form, [&](const Prime& prime) { return poly.row(prime); }};
}

Poly evaluations(const Base& base, const Words& coefficients) {
  return Sum(to_poly(base, coefficients)).poly(base);
}

std::vector<Poly> evaluations(const Base& base, const std::vector<Words>& polys) {
  std::vector<Poly> all;
  for (const Words& poly : polys) all.push_back(evaluations(base, poly));
  return all;
}

const Base& same_ring(const Base& base, const Base& other) {
  static_cast<void>(base | other);  // which checks it
  return other;
}

}  // namespace

Words to_array(std::span<const Poly> polys) {
  const Base& base = polys.front().base();
  Words array({polys.size(), base.size(), base.n()});
  u64* out = array.mutable_data();
  for (const Poly& poly : polys) {
    const Poly coefficients = Sum(poly).poly(base, Form::kCoefficients);
    for (size_t i = 0; i < base.size(); ++i) {
      out = std::ranges::copy(coefficients.row(base[i])->words(), out).out;
    }
  }
  return array;
}

Poly to_poly(const Base& base, const Words& coefficients) {
  require(coefficients.ndim() == 2 && static_cast<size_t>(coefficients.shape(0)) == base.size() &&
              static_cast<size_t>(coefficients.shape(1)) == base.n(),
          "a polynomial is shaped (primes, n)");
  const u64* in = coefficients.data();
  std::vector<SharedRow> rows;
  for (size_t i = 0; i < base.size(); ++i, in += base.n()) {
    Row row(base.n());
    std::copy_n(in, base.n(), row.data());
    require(std::ranges::max(row.words()) < base[i].value(), "a residue is below its prime");
    rows.push_back(share(std::move(row)));
  }
  return {base, Form::kCoefficients, std::move(rows)};
}

void bind_ring(py::module_& module) {
  module.def("power_of_two_base", [](size_t n, const std::vector<u64>& primes) {
    return Base(power_of_two_ring(n), primes);
  });
  module.def("naive_base",
             [](u64 m, const std::vector<u64>& primes) { return Base(naive_ring(m), primes); });

  engine_class<Base>(module, "Base")
      .def("forward",
           [](const Base& base, const Words& a) {
             return to_matrix(relabel(evaluations(base, a), Form::kCoefficients));
           })
      .def("inverse",
           [](const Base& base, const Words& a) {
             return to_matrix(relabel(to_poly(base, a), Form::kEvaluations));
           })
      .def("position",
           [](const Base& base, u64 exponent) { return base.ring().position(exponent); })
      .def("weighted_sum",
           [](const Base& base, const std::vector<std::pair<i64, Words>>& terms) {
             Sum sum;
             for (const auto& [weight, a] : terms) sum = sum + (Ratio(weight) * to_poly(base, a));
             return to_matrix(sum.poly(base, Form::kCoefficients));
           })
      .def("product_sum",
           [](const Base& base, const std::vector<Words>& a, const std::vector<Words>& b) {
             return to_matrix(product_sum(base, evaluations(base, a), evaluations(base, b)));
           })
      .def("automorphism",
           [](const Base& base, const Words& a, u64 k) {
             return to_matrix(permute(evaluations(base, a), base.ring().automorphism(k)));
           })
      .def("extend",
           [](const Base& base, const Words& a, const Base& to, bool exact) {
             return to_matrix(extend(evaluations(base, a), same_ring(base, to),
                                     exact ? Extension::kExact : Extension::kApproximate));
           })
      .def("rescale",
           [](const Base& base, const Words& a, const Base& to, i64 multiplier) {
             const Sum sum = rescale(evaluations(base, a), base, same_ring(base, to), multiplier);
             return to_matrix(sum.poly(to));
           })
      .def(
          "canonical_norm",
          [](const Base& base, const std::vector<i64>& a) { return base.ring().canonical_norm(a); })
      .def("sample_error", [](const Base& base, const Seed& seed) {
        Stream stream(seed, 0);
        return to_array(base.ring().sample_error(stream));
      });
}

}  // namespace cyclotome::bindings
