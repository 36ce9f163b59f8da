// Rings, polynomials, base conversion and scaling. A Base takes and gives coefficients in
// its ring's own basis.
#include "bindings.hpp"
#include "ring/conversion.hpp"
#include "ring/cyclotomic.hpp"

namespace cyclotome::bindings {
namespace {

Words to_matrix(const LazyParts& poly, const Base& base, Form form = Form::kCoefficients) {
  Words matrix({base.size(), base.n()});
  u64* out = matrix.mutable_data();
  for (size_t i = 0; i < base.size(); ++i) {
    out = std::ranges::copy(poly(base[i]).at(0).compute(form)->words(), out).out;
  }
  return matrix;
}

// The rows exactly as they are given, which must be reduced.
Poly from_matrix(const Base& base, const Words& matrix) {
  require(base.size() > 0 && matrix.ndim() == 2 &&
              static_cast<size_t>(matrix.shape(0)) == base.size() &&
              static_cast<size_t>(matrix.shape(1)) == base.n(),
          "a polynomial is shaped (primes, n)");
  return {base, [&](const Prime& prime) {
            Row row(base.n());
            std::copy_n(matrix.data(base.index(prime)), base.n(), row.data());
            require(std::ranges::max(row.words()) < prime.value(), "a residue is below its prime");
            return share(std::move(row));
          }};
}

Base same_ring(const Base& base, const Base& other) {
  static_cast<void>(base | other);  // which checks it
  return other;
}

Lifter lifter(const std::string& name, u64 m) {
  if (name == "exact") return Lift::exact;
  if (name == "fast") return Lift::fast;
  if (name == "shenoy-kumaresan") return Lift::shenoy_kumaresan;
  require(name == "montgomery", "there is no such lift");
  return [m](const LazyParts& parts, const Base& base) { return Lift::montgomery(parts, base, m); };
}

Poly transformed(const Base& base, const Words& coefficients) {
  const Poly given = from_matrix(base, coefficients);
  return {base, [&](const Prime& prime) {
            Row row(base.n());
            prime.transform().forward(row.data(), given.row(prime)->data(), {});
            return share(std::move(row));
          }};
}

template <auto Change>
Words change_basis(const Base& base, const Words& coefficients) {
  const Poly given = from_matrix(base, coefficients);
  const auto changed = [&](const Prime& prime) {
    Row row(base.n());
    std::ranges::copy(given.row(prime)->words(), row.data());
    return share((base.ring().*Change)(std::move(row), prime.modulus));
  };
  return to_matrix(lazy({Poly(base, changed)}), base, Form::kEvaluations);
}

}  // namespace

Integers to_array(const rlwe::Secret& secret) {
  const Modulus wide(u64{1} << Modulus::kMaxBits);
  Row row(secret.coefficients().size(), Secrecy::kSecret);
  std::ranges::transform(secret.coefficients().integers(), row.data(),
                         [&](i64 x) { return wide.reduce_signed(x); });
  row = secret.poly().base().ring().to_power_basis(std::move(row), wide);
  for (u64& word : row.words()) word = static_cast<u64>(wide.centre(word));
  return to_array(row);
}

Words to_array(std::span<const Poly> polys) {
  const Base& base = polys.front().base();
  Words array({polys.size(), base.size(), base.n()});
  for (size_t i = 0; i < polys.size(); ++i) {
    array[py::int_(i)] =
        change_basis<&Ring::to_power_basis>(base, to_matrix(lazy({polys[i]}), base));
  }
  return array;
}

Poly to_poly(const Base& base, const Words& coefficients) {
  return transformed(base, change_basis<&Ring::from_power_basis>(base, coefficients));
}

void bind_ring(py::module_& module) {
  module.def("make_base",
             [](u64 m, const std::vector<u64>& primes) { return Base(make_ring(m), primes); });

  engine_class<Base>(module, "Base")
      .def("forward",
           [](const Base& base, const Words& a) {
             return to_matrix(lazy({transformed(base, a)}), base, Form::kEvaluations);
           })
      .def("inverse", [](const Base& base,
                         const Words& a) { return to_matrix(lazy({from_matrix(base, a)}), base); })
      .def("from_power_basis", change_basis<&Ring::from_power_basis>)
      .def("to_power_basis", change_basis<&Ring::to_power_basis>)
      .def("position",
           [](const Base& base, u64 exponent) { return base.ring().position(exponent); })
      .def("weighted_sum",
           [](const Base& base, const std::vector<std::pair<i64, Words>>& terms) {
             const auto sum = [&](const Prime& prime) {
               LazyRow row(prime, base.n());
               for (const auto& [weight, a] : terms) row += weight * from_matrix(base, a).at(prime);
               return LazyRows{row};
             };
             return to_matrix(sum, base, Form::kEvaluations);
           })
      .def("product_sum",
           [](const Base& base, const std::vector<std::pair<Words, Words>>& terms) {
             const auto sum = [&](const Prime& prime) {
               std::array<std::vector<SharedRow>, 2> rows;
               for (const auto& [a, b] : terms) {
                 rows[0].push_back(from_matrix(base, a).row(prime));
                 rows[1].push_back(from_matrix(base, b).row(prime));
               }
               return product_sums(prime, {{rows[0], rows[1]}});
             };
             return to_matrix(sum, base, Form::kEvaluations);
           })
      .def("automorphism",
           [](const Base& base, const Words& a, u64 k) {
             const Poly given = transformed(base, a);
             const Permutation sources = base.ring().automorphism(k);
             const Poly moved(
                 base, [&](const Prime& prime) { return permute(*given.row(prime), sources); });
             return to_matrix(lazy({moved}), base);
           })
      .def(
          "extend",
          [](const Base& base, const Words& a, const Base& to, const std::string& lift, u64 m) {
            return to_matrix(
                extend(lazy({transformed(base, a)}), base, same_ring(base, to), lifter(lift, m)),
                to);
          },
          py::arg("a"), py::arg("to"), py::arg("lift") = "exact", py::arg("m") = 0)
      .def(
          "rescale",
          [](const Base& base, const Words& a, const Base& to, i64 multiplier,
             const std::string& lift) {
            return to_matrix(rescale(lazy({transformed(base, a)}), base, same_ring(base, to),
                                     multiplier, lifter(lift, 0)),
                             to);
          },
          py::arg("a"), py::arg("to"), py::arg("multiplier"), py::arg("lift") = "exact")
      .def(
          "canonical_norm",
          [](const Base& base, const std::vector<i64>& a) { return base.ring().canonical_norm(a); })
      .def("sample_error", [](const Base& base, const Seed& seed) {
        Stream stream(seed, 0);
        return to_array(base.ring().sample_error(stream));
      });
}

}  // namespace cyclotome::bindings
