#include <pybind11/complex.h>

#include "ckks/evaluator.hpp"
#include "ckks/search/selection.hpp"
#include "io/ckks_checks.hpp"
#include "support/schemes.hpp"

// A namespace of its own, as the bindings are one translation unit and both schemes use these
// names.
namespace cyclotome::ckks {
namespace {

namespace py = pybind11;
using bindings::Babies, bindings::Maps, bindings::Object, bindings::Objects;
using bindings::engine_class, bindings::pointers, bindings::to_tick;

// An option that is absent keeps its default. So does one that is None, unless that is a value.
Options read_options(const py::kwargs& arguments) {
  const py::dict given = arguments.attr("copy")();
  const auto read = [&]<class T>(const char* name, T& option) {
    const py::object value = given.attr("pop")(name, py::none());
    if (!value.is_none()) option = value.cast<T>();
  };
  Options options;
  if (given.contains("security")) options.moduli.security = std::nullopt;
  read("security", options.moduli.security);
  read("tolerance", options.tolerance);
  read("flood_bits", options.flood_bits);
  read("guard", options.guard);
  read("bootstrap", options.bootstrap);
  read("depth", options.depth);
  read("additions", options.additions);
  read("spare_bits", options.spare_bits);
  read("n", options.n);
  read("q_bits", options.moduli.q_bits);
  read("p_bits", options.moduli.p_bits);
  read("digits", options.keys.digits);
  read("packed_levels", options.packed_levels);
  read("parties", options.sharing.parties);
  read("threshold", options.sharing.threshold);

  std::optional<std::vector<std::pair<double, std::optional<double>>>> levels;
  ChainRequest chain;
  read("levels", levels);
  read("last_scale_bits", chain.last_scale_bits);
  read("magnitude_bits", chain.magnitude_bits);
  if (levels) {
    for (const auto& [scale, plain_scale] : *levels) chain.levels.push_back({scale, plain_scale});
    options.chain = chain;
  }
  if (!given.empty())
    throw py::type_error("CKKS has no such options: " + py::repr(given).cast<std::string>());
  return options;
}

Parameters load_parameters(size_t m, const std::vector<u64>& q,
                           const std::vector<std::vector<u64>>& levels, bool packed,
                           const std::vector<bindings::StoredKeys>& keys,
                           const std::vector<std::optional<double>>& plain_scales,
                           double last_scale, size_t depth, const py::kwargs& given) {
  const RlweParameters moduli{
      ring_shape(m), {.q = q, .levels = {}, .packed = packed}, bindings::read_key_plans(keys)};
  return validate_loaded({moduli, read_options(given), {}, depth}, levels,
                         {plain_scales, last_scale});
}

// A level as Python sees it.
struct ListedLevel {
  Level level;
  std::vector<u64> primes;
};

std::vector<ListedLevel> list_levels(const Parameters& x) {
  std::vector<ListedLevel> levels;
  for (const Level& level : x.levels) levels.push_back({level, members(x.chain.q, level.primes)});
  return levels;
}

std::vector<size_t> special_counts(const Parameters& x) {
  const NoiseModel model(x);
  std::vector<size_t> counts;
  while (counts.size() < model.stage_count())
    counts.push_back(model.key_switch(counts.size()).special);
  return counts;
}

void bind_levels(py::module_& module) {
  using In = const ListedLevel&;
  engine_class<ListedLevel>(module, "CkksLevel")
      .def_readonly("primes", &ListedLevel::primes)
      .def_property_readonly("scale",
                             [](In x) { return std::pair(x.level.scale.high, x.level.scale.low); })
      .def_property_readonly(
          "plain_scale",
          [](In x) { return std::pair(x.level.plain_scale.high, x.level.plain_scale.low); })
      .def_property_readonly("log_scale", [](In x) { return std::log2(x.level.scale.high); })
      .def_property_readonly("log_plain_scale",
                             [](In x) { return std::log2(x.level.plain_scale.high); })
      .def_property_readonly("has_products", [](In x) { return x.level.has_products; });
}

void bind_parameters(py::module_& module) {
  using In = const Parameters&;
  bindings::parameters_class<Parameters>(module, "CkksParameters")
      .def_property_readonly("cost", &Parameters::circuit_cost)
      .def_property_readonly("levels", list_levels)
      .def_readonly("depth", &Parameters::depth)
      .def_property_readonly("tolerance", [](In x) { return x.options.tolerance; })
      .def_property_readonly("flood_bits", [](In x) { return x.options.flood_bits; })
      .def_property_readonly("noise_weight",
                             [](In x) { return FloodBounds(x.options, x.ring).noise_weight; })
      .def_property_readonly("plain_scales", [](In x) { return free_scales(x.levels).plain; })
      .def_property_readonly("last_scale", [](In x) { return free_scales(x.levels).last; })
      .def_property_readonly("special_counts", special_counts);
  module.def("validate_ckks_options",
             [](const py::kwargs& given) { validate(read_options(given)); });
  module.def("choose_ckks_parameters",
             [](const py::kwargs& given) { return choose_parameters(read_options(given)); });
  module.def("load_ckks_parameters", load_parameters);
}

State state_in(const State& x) { return x; }
State state_in(const Ciphertext& x) { return x.state; }

// What states and ciphertexts both show.
template <class Value>
py::class_<Value> value_class(py::module_& module, const char* name) {
  using In = const Value&;
  return engine_class<Value>(module, name)
      .def_property_readonly("stage", [](In x) { return state_in(x).stage; })
      .def_property_readonly("level", [](In x) { return state_in(x).level(); })
      .def_property_readonly("parts", [](In x) { return state_in(x).parts; })
      .def_property_readonly("is_real", [](In x) { return state_in(x).is_real; })
      .def_property_readonly("magnitude", [](In x) { return state_in(x).magnitude; })
      .def_property_readonly("error", [](In x) { return state_in(x).error; })
      .def_property_readonly("error_bound", [](In x) { return state_in(x).error_bound; })
      .def_property_readonly("bound", [](In x) { return std::log2(state_in(x).error_bound); });
}

// Calls a method of the evaluator: a context's without the GIL, and a simulator's with it, which
// keeps its record to one thread.
template <class Method, class... Arguments>
auto run(const Context& context, Method method, const Arguments&... arguments) {
  return bindings::without_gil([&] { return (Evaluator(context).*method)(arguments...); });
}

template <class Method, class... Arguments>
auto run(const Simulator& simulator, Method method, const Arguments&... arguments) {
  return (simulator.*method)(arguments...);
}

// A method whose arguments need no conversion, as one of Python's class.
template <class Owner, class Worker, class Result, class... Arguments>
auto direct(Result (Worker::*method)(Arguments...) const) {
  return [method](const Owner& self, Arguments... arguments) {
    return run(self, method, arguments...);
  };
}

const NoiseModel& model_of(const Context& context) { return context.tables->model(); }
const NoiseModel& model_of(const Simulator& simulator) { return simulator.model(); }

// The operations, for a context or a simulator.
template <class Owner, class Worker>
py::class_<Owner> evaluator_class(py::module_& module, const char* name) {
  using Value = Worker::Value;
  using Self = const Owner&;
  using In = const Value&;
  using Reals = py::array_t<double, py::array::c_style>;
  py::class_<Owner> type = engine_class<Owner>(module, name);
  type.def_property_readonly("parameters", [](Self self) { return model_of(self).parameters(); })
      .def("limit",
           [](Self self, In) { return std::log2(model_of(self).parameters().options.tolerance); })
      .def("room", direct<Owner>(&Worker::room))
      .def("encrypt", direct<Owner>(&Worker::encrypt))
      .def("with_worst_case_bound", direct<Owner>(&Worker::with_worst_case_bound))
      .def("with_bounds", direct<Owner>(&Worker::with_bounds))
      .def("add", direct<Owner>(&Worker::add))
      .def("add_plain", direct<Owner>(&Worker::add_plain))
      .def("add_scalar", direct<Owner>(&Worker::add_scalar))
      .def("mask", direct<Owner>(&Worker::mask))
      .def("relinearize", direct<Owner>(&Worker::relinearize))
      .def("rescale", direct<Owner>(&Worker::rescale))
      .def("drop_to_level", direct<Owner>(&Worker::drop_to_level))
      .def("compact", direct<Owner>(&Worker::compact))
      .def("rerandomize", direct<Owner>(&Worker::rerandomize))
      .def("hide_trivial", direct<Owner>(&Worker::hide_trivial))
      .def("hide_operands", direct<Owner>(&Worker::hide_operands));
  type.def("weighted_sum", [](Self self, Objects xs, const std::vector<Scalar>& scalars) {
    return run(self, &Worker::weighted_sum, pointers<Value>(xs), scalars);
  });
  // The matrix is copied, so that no other thread can change it between its bounds and its use.
  type.def("weighted_sums", [](Self self, Objects xs, const Reals& matrix, Object tick) {
    const std::vector entries(matrix.data(), matrix.data() + matrix.size());
    return run(self, &Worker::weighted_sums, pointers<Value>(xs), entries, to_tick(tick));
  });
  type.def("plain_sum", [](Self self, Objects xs, Objects plaintexts) {
    return run(self, &Worker::plain_sum, pointers<Value>(xs), pointers<Plaintext>(plaintexts));
  });
  type.def("tensor", [](Self self, Objects a, Objects b) {
    return run(self, &Worker::tensor, pointers<Value>(a), pointers<Value>(b));
  });
  type.def("inner_product", [](Self self, Objects a, Objects b, Object tick) {
    return run(self, &Worker::inner_product, pointers<Value>(a), pointers<Value>(b), to_tick(tick));
  });
  type.def("automorphisms", [](Self self, In x, const std::vector<u64>& exponents, Object tick) {
    return run(self, &Worker::automorphisms, x, exponents, to_tick(tick));
  });
  type.def("linear_maps", [](Self self, Objects xs, Babies babies, Maps maps, Object tick) {
    return run(self, &Worker::linear_maps, pointers<Value>(xs),
               bindings::read_map_steps<Plaintext>(babies, maps), to_tick(tick));
  });
  return type;
}

void bind_context(py::module_& module) {
  using Self = const Context&;
  value_class<Ciphertext>(module, "CkksCiphertext")
      .def_property_readonly("state", [](const Ciphertext& x) { return x.state; })
      .def_property_readonly("moduli", [](const Ciphertext& x) { return x.base().values(); })
      .def("residues", [](const Ciphertext& x) { return bindings::to_array(x.parts); });
  evaluator_class<Context, Evaluator>(module, "CkksContext")
      .def_property_readonly("fingerprint", [](Self x) { return x.tables->key_id()->fingerprint; })
      .def_property_readonly("is_seeded", [](Self x) { return x.tables->entropy().is_seeded(); })
      .def_property_readonly("transforms_run", [](Self x) { return x.tables->transforms_run(); })
      .def("for_encryption", &Context::for_encryption)
      .def("unguarded", &Context::unguarded);
}

State make_state(const Simulator& self, size_t stage, double magnitude, double error, size_t parts,
                 bool is_real) {
  const State x{stage, parts, is_real, std::min(magnitude, kMaxBound), std::min(error, kMaxBound)};
  require(self.model().is_possible(x), "a state is one that a ciphertext can have");
  return self.model().completed(x);
}

void bind_simulator(py::module_& module) {
  using Self = const Simulator&;
  evaluator_class<Simulator, Simulator>(module, "CkksSimulator")
      .def_property_readonly("min_budget", [](Self x) { return x.backend().record().min_budget; })
      .def_property_readonly("min_room", [](Self x) { return x.backend().record().min_room; })
      .def_property_readonly("cost", [](Self x) { return x.backend().record().cost; })
      .def("unguarded", [](Self x) { return Simulator(x.backend().unguarded()); })
      .def("moduli",
           [](Self self, const State& x) { return self.model().moduli(self.state_of(&x)); })
      .def("state", make_state, py::arg("stage"), py::arg("magnitude"), py::arg("error"),
           py::arg("parts") = 2, py::arg("is_real") = true);
  module.def("make_ckks_simulator",
             [](const Parameters& parameters) { return Simulator(Costs(parameters)); });
}

}  // namespace
}  // namespace cyclotome::ckks

void cyclotome::bindings::bind_ckks(py::module_& module) {
  ckks::bind_levels(module);
  ckks::bind_parameters(module);
  ckks::value_class<ckks::State>(module, "CkksState");
  ckks::bind_context(module);
  ckks::bind_simulator(module);
}
