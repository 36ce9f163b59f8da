#include "model/cost.hpp"
#include "model/ladder.hpp"
#include "model/norm.hpp"
#include "model/options.hpp"
#include "model/prime_supply.hpp"
#include "model/security.hpp"
#include "support/bindings.hpp"

void cyclotome::bindings::bind_model(py::module_& module) {
  module.attr("MAX_PRIMES") = kMaxPrimes;
  module.def("modulus_limit", modulus_limit);
  bind_enum<NormKind>(module, "Norm",
                      {{"CANONICAL", NormKind::kCanonical}, {"EXPANSION", NormKind::kExpansion}});
  module.def("validate_sharing",
             [](i64 parties, i64 threshold) { check_sharing({parties, threshold}); });
  module.def("rounding_bound", [](u64 m, i64 parties) {
    check_sharing({parties, 1});
    return make_norm(NormKind::kCanonical, ring_shape(m), parties)->rounding(2);
  });
  module.def("packed_ladder", [](const std::vector<u64>& q) {
    require(q.size() <= kMaxPrimes && !std::ranges::count(q, 0), "a ladder is made of primes");
    const Ladder ladder(q, true);
    std::vector<std::vector<u64>> rungs;
    for (size_t i = 1; i <= ladder.top(); ++i) rungs.push_back(members(q, ladder.primes(i)));
    return rungs;
  });
  engine_class<Work>(module, "Work")
      .def_readonly("transforms", &Work::transforms)
      .def_readonly("multiplications", &Work::multiplications)
      .def_readonly("key_rows", &Work::key_rows)
      .def("cost", [](const Work& work, u64 m) { return work.cost(ring_shape(m)); });
  engine_class<KeyPlan>(module, "KeyPlan")
      .def_readonly("reach", &KeyPlan::reach)
      .def_readonly("special", &KeyPlan::special)
      .def_property_readonly("digits", [](const KeyPlan& x) { return x.shape.digits; })
      .def_property_readonly("base_bits", [](const KeyPlan& x) { return x.shape.base_bits; })
      .def_property_readonly("key_digits", [](const KeyPlan& x) { return x.shape.key_digits; });
  engine_class<PrimeSupply>(module, "PrimeSupply")
      .def("take_at_least",
           [](PrimeSupply& self, int bits) {
             require(bits <= Modulus::kMaxBits, "a prime has at most 60 bits");
             return self.take_at_least(bits);
           })
      .def("reset", &PrimeSupply::reset);
  module.def("make_prime_supply", [](u64 m, u64 t) {
    return PrimeSupply(ring_shape(m).prime_step, {Modulus(t).value()});
  });
}
