// Parameters, and their choice.
#include "arith/primes.hpp"
#include "bindings.hpp"
#include "ring/cyclotomic.hpp"
#include "ring/factors.hpp"
#include "scheme/admission.hpp"
#include "scheme/cost.hpp"
#include "scheme/hypercube.hpp"
#include "scheme/noise.hpp"
#include "scheme/security.hpp"
#include "scheme/selection.hpp"
#include "scheme/slots.hpp"

namespace cyclotome::bindings {
namespace {

// Choices cross as their positions in the engine's enumerations.
template <class Choice>
Choice choice(py::handle value, Choice last) {
  const auto position = value.cast<unsigned>();
  require(position <= static_cast<unsigned>(last), "there is no such choice");
  return static_cast<Choice>(position);
}

Options read_options(const py::kwargs& given) {
  Options options;
  const auto read = [&]<class T>(const char* name, T& option) { option = given[name].cast<T>(); };
  options.scheme = choice(given["scheme"], Scheme::kBgv);
  options.multiplication = choice(given["multiplication"], Multiplication::kBehz);
  options.encoding = choice(given["encoding"], Encoding::kFloor);
  options.model = choice(given["noise_model"], Model::kExpansion);
  read("t", options.t);
  read("depth", options.depth);
  read("security", options.security);
  read("additions", options.additions);
  read("spare_bits", options.spare_bits);
  read("reserve_bits", options.reserve_bits);
  read("n", options.n);
  read("m", options.m);
  read("slots", options.slots);
  read("field_degree", options.field_degree);
  read("q_bits", options.q_bits);
  read("p_bits", options.p_bits);
  read("digits", options.digits);
  read("key_digits", options.key_digits);
  read("base_bits", options.base_bits);
  read("bv", options.bv);
  read("second_key", options.second_key);
  read("packed_levels", options.packed_levels);
  read("dynamic", options.dynamic);
  read("guard", options.guard);
  read("montgomery", options.montgomery);
  return options;
}

// reach, special, digits, base_bits and key_digits
using StoredKeys = std::tuple<size_t, std::vector<u64>, size_t, int, size_t>;

Parameters admit_parameters(size_t m, const std::vector<u64>& q,
                            const std::vector<std::vector<u64>>& levels, bool drops_first,
                            bool packed, const std::vector<StoredKeys>& keys, size_t depth,
                            const py::kwargs& options) {
  Parameters parameters{
      read_options(options), ring_shape(m), {q, {}, drops_first, packed}, {}, depth};
  for (const auto& [reach, special, digits, base_bits, key_digits] : keys) {
    parameters.keys.push_back({reach, special, {digits, base_bits, key_digits}});
  }
  return admit(std::move(parameters), levels);
}

// The work of a key switch with each set of keys, at all the primes that it reaches.
std::vector<Work> full_switches(const Parameters& x) {
  std::vector<Work> works;
  for (const KeyPlan& plan : x.keys) works.push_back(SwitchCosts(x, plan).work(prefix(plan.reach)));
  return works;
}

// Each axis's length and generator, and a slot's degree. With no slots, the axes are the units'.
auto axes_and_degree(u64 m, u64 t) {
  const Hypercube cube =
      hypercube(ring_shape(m).m, std::max<u64>(slot_prime(m, Modulus(t).value()), 1));
  std::vector<std::pair<size_t, u64>> axes;
  for (const auto& [length, generator] : cube.axes) axes.emplace_back(length, generator);
  return std::pair(axes, cube.degree);
}

// In one key of each set.
size_t digit_count(const Parameters& x) {
  size_t count = 0;
  for (const KeyPlan& plan : x.keys)
    count += Digits(x.chain.q, plan).log_digits(prefix(plan.reach)).size();
  return count;
}

}  // namespace

void bind_parameters(py::module_& module) {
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
  engine_class<Parameters>(module, "Parameters")
      .def_property_readonly("n", [](const Parameters& x) { return x.ring.n; })
      .def_property_readonly("m", [](const Parameters& x) { return x.ring.m; })
      .def_property_readonly("q", [](const Parameters& x) { return x.chain.q; })
      .def_property_readonly("levels", [](const Parameters& x) { return x.chain.levels; })
      .def_property_readonly("level_primes",
                             [](const Parameters& x) { return level_primes(x.chain); })
      .def_property_readonly("packed", [](const Parameters& x) { return x.chain.packed; })
      .def_property_readonly("entry_budget",
                             [](const Parameters& x) { return NoiseModel(x).entry_budget(); })
      .def_property_readonly("drops_first", [](const Parameters& x) { return x.chain.drops_first; })
      .def_property_readonly("keys", [](const Parameters& x) { return x.keys; })
      .def_property_readonly("digit_count", digit_count)
      .def_property_readonly("switch_work", full_switches)
      .def_property_readonly(
          "product_work",
          [](const Parameters& x) { return product_work(x.options.scheme, x.chain.q.size()); })
      .def_property_readonly(
          "cost",
          [](const Parameters& x) { return circuit_cost(x, Ladder(x.chain.q, x.chain.packed)); })
      .def_readonly("depth", &Parameters::depth);
  module.def("choose_parameters",
             [](const py::kwargs& given) { return choose_parameters(read_options(given)); });
  module.def("admit_parameters", admit_parameters);
  engine_class<RingShape>(module, "RingShape")
      .def_readonly("n", &RingShape::n)
      .def_readonly("prime_step", &RingShape::prime_step)
      .def_readonly("transform_cost", &RingShape::transform_cost);
  module.def("ring_shape", ring_shape);
  module.def("hypercube", axes_and_degree);
  module.def("prime_base", [](u64 t) { return prime_base(Modulus(t).value()); });
  module.def("factorize", [](u64 m) {
    std::vector<std::pair<u64, u64>> factors;
    for (const Factor& factor : factorize(m)) factors.emplace_back(factor.prime, factor.power);
    return factors;
  });
  module.def("validate_options", [](const py::kwargs& given) { validate(read_options(given)); });
  module.def("modulus_limit", modulus_limit);
  module.def("batching_prime", batching_prime);
  module.attr("MOST_PRIMES") = kMaxPrimes;
}

}  // namespace cyclotome::bindings
