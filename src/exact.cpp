#include "exact/evaluator.hpp"
#include "exact/modulus_raiser.hpp"
#include "exact/parameters/hypercube.hpp"
#include "exact/search/selection.hpp"
#include "exact/simulator.hpp"
#include "io/exact_checks.hpp"
#include "scheme/key_generation.hpp"
#include "support/schemes.hpp"

namespace cyclotome::bindings {
namespace {

using namespace exact;
using Scalars = const std::vector<i64>&;

Options read_options(const py::kwargs& given) {
  Options options;
  const auto read = [&]<class T>(const char* name, T& option) { option = given[name].cast<T>(); };
  read("scheme", options.scheme);
  read("t", options.t);
  read("depth", options.circuit.depth);
  read("additions", options.circuit.additions);
  read("spare_bits", options.circuit.spare_bits);
  read("reserve_bits", options.circuit.reserve_bits);
  read("n", options.ring.n);
  read("m", options.ring.m);
  read("slots", options.ring.slots);
  read("field_degree", options.ring.field_degree);
  read("security", options.moduli.security);
  read("q_bits", options.moduli.q_bits);
  read("p_bits", options.moduli.p_bits);
  read("bv", options.keys.bv);
  read("digits", options.keys.digits);
  read("key_digits", options.keys.key_digits);
  read("base_bits", options.keys.base_bits);
  read("second_key", options.keys.second_key);
  read("multiplication", options.bfv.multiplication);
  read("encoding", options.bfv.encoding);
  read("montgomery", options.bfv.montgomery);
  read("dynamic", options.bgv.dynamic);
  read("packed_levels", options.bgv.packed_levels);
  read("noise_model", options.noise.norm);
  read("guard", options.noise.guard);
  read("parties", options.sharing.parties);
  read("threshold", options.sharing.threshold);
  return options;
}

Parameters load_parameters(size_t m, const std::vector<u64>& q,
                           const std::vector<std::vector<u64>>& levels, bool drops_first,
                           bool packed, const std::vector<StoredKeys>& keys, size_t depth,
                           const py::kwargs& given) {
  Options options = read_options(given);
  Parameters parameters{{ring_shape(m), {q, {}, drops_first, packed}, read_key_plans(keys)},
                        std::move(options),
                        depth};
  return validate_loaded(std::move(parameters), levels);
}

std::vector<std::vector<u64>> level_primes(const Parameters& x) {
  const Ladder ladder(x.chain);
  std::vector<std::vector<u64>> levels;
  for (const size_t rung : x.chain.levels)
    levels.push_back(members(x.chain.q, ladder.primes(rung)));
  return levels;
}

// Each axis's length and generator, and a slot's degree. With no slots, the axes span Z_m^*.
auto axes_and_degree(u64 m, u64 t) {
  const Hypercube cube =
      hypercube(ring_shape(m).m, std::max<u64>(slot_prime(m, Modulus(t).value()), 1));
  std::vector<std::pair<size_t, u64>> axes;
  for (const auto& [length, generator] : cube.axes) axes.emplace_back(length, generator);
  return std::pair(axes, cube.degree);
}

void bind_parameters(py::module_& module) {
  using enum Multiplication;
  using In = const Parameters&;
  bind_enum<Scheme>(module, "Scheme", {{"BFV", Scheme::kBfv}, {"BGV", Scheme::kBgv}});
  bind_enum<Multiplication>(
      module, "Multiplication",
      {{"LEVELED", kLeveled}, {"P_OVER_Q", kPOverQ}, {"HPS", kHps}, {"BEHZ", kBehz}});
  bind_enum<Encoding>(module, "Encoding",
                      {{"ROUNDED", Encoding::kRounded}, {"FLOOR", Encoding::kFloor}});
  parameters_class<Parameters>(module, "Parameters")
      .def_property_readonly("levels", [](In x) { return x.chain.levels; })
      .def_property_readonly("level_primes", level_primes)
      .def_property_readonly("entry_budget", [](In x) { return NoiseModel(x).entry_budget(); })
      .def_property_readonly("drops_first", [](In x) { return x.chain.drops_first; })
      .def_property_readonly("product_work", [](In x) { return x.product_work(x.chain.q.size()); })
      .def_property_readonly("cost", [](In x) { return x.circuit_cost(Ladder(x.chain)); })
      .def_readonly("depth", &Parameters::depth);
  module.def("validate_options", [](const py::kwargs& given) { validate(read_options(given)); });
  module.def("choose_parameters",
             [](const py::kwargs& given) { return choose_parameters(read_options(given)); });
  module.def("load_parameters", load_parameters);
  module.def("flood_room", [](u64 m, i64 parties) {
    check_sharing({parties, 1});
    return flood_room(ring_shape(m), parties);
  });
  module.def("hypercube", axes_and_degree);
  module.def("batching_prime", batching_prime);
}

Domain domain(bool slots) { return slots ? Domain::kSlots : Domain::kCoefficients; }

void bind_values(py::module_& module) {
  engine_class<Plaintext>(module, "Plaintext").def("as_constant", &Plaintext::as_constant);
  module.def("rows_held", &Plaintext::rows_held);
  engine_class<Encoder>(module, "Encoder")
      .def_property_readonly("has_slots", &Encoder::has_slots)
      .def_property_readonly("slot_root", &Encoder::slot_root)
      .def("encode", [](const Encoder& self, const Integers& values, bool slots, bool worst_case) {
        const std::span<const i64> flat(values.data(), values.size());
        return without_gil([&] { return self.encode(flat, domain(slots), worst_case); });
      });
  module.def("make_encoder", [](u64 m, u64 t) { return Encoder(make_ring(m), t); }, WithoutGil());
  engine_class<State>(module, "State")
      .def_property_readonly("stage", &State::stage)
      .def_readonly("bound", &State::bound);
  engine_class<Ciphertext>(module, "Ciphertext")
      .def_property_readonly("moduli", [](const Ciphertext& x) { return x.base().values(); })
      .def_property_readonly("factor", [](const Ciphertext& x) { return x.state.factor; })
      .def_property_readonly("parts", [](const Ciphertext& x) { return x.state.parts; })
      .def_property_readonly("bound", [](const Ciphertext& x) { return x.state.bound; })
      .def_property_readonly("stage", [](const Ciphertext& x) { return x.state.stage(); })
      .def_property_readonly("state", [](const Ciphertext& x) { return x.state; })
      .def("residues", [](const Ciphertext& x) { return to_array(x.parts); });
}

void bind_keys(py::module_& module) {
  engine_class<SecretKey>(module, "SecretKey")
      .def("encrypt", &SecretKey::encrypt, WithoutGil())
      .def("decrypt",
           [](const SecretKey& key, const Ciphertext& x, bool slots, bool centred) {
             return to_array(without_gil([&] { return key.decrypt(x, domain(slots), centred); }));
           })
      .def("with_parameters", &with_parameters<SecretKey, Parameters>, WithoutGil())
      .def("noise", &SecretKey::noise, WithoutGil())
      .def("coefficients", [](const SecretKey& key) { return to_array(key.secret()); });
  module.def("make_secret_key", [](const Parameters& parameters, std::optional<Seed> seed) {
    return without_gil([&] { return SecretKey(parameters, seed); });
  });
  module.def("make_context", [](const SecretKey& key, const SeededExponents& ks, Object tick) {
    return without_gil([&] { return key.make_context(read_exponents(ks), to_tick(tick)); });
  });
  engine_class<ModulusRaiser>(module, "SparseKeys")
      .def("raise_modulus", &ModulusRaiser::raise, WithoutGil());
  module.def(
      "make_sparse_keys",
      [](const SecretKey& key, size_t weight) { return ModulusRaiser(key, weight); }, WithoutGil());
  module.def("raising_error", [](u64 m, u64 t, size_t weight) {
    const auto [deviation, bound] = raising_error(ring_shape(m), t, weight);
    return std::pair(deviation, bound);
  });
}

// A method of Encryptor or of Evaluator, as one of Python's Context. It runs without the GIL.
template <class Worker, class Result, class... Arguments>
auto on_context(Result (Worker::*method)(Arguments...) const) {
  return [method](const Context& context, Arguments... arguments) {
    return without_gil([&] { return (Worker(context).*method)(arguments...); });
  };
}

std::span<const i64> entries(const Integers& matrix) {
  return {matrix.data(), static_cast<size_t>(matrix.size())};
}

Ciphertext inner_product(const Context& self, Objects a, Objects b, ProductMode mode, Object tick) {
  return without_gil([&, left = pointers<Ciphertext>(a), right = pointers<Ciphertext>(b)] {
    return Evaluator(self).inner_product(left, right, mode, to_tick(tick));
  });
}

LinearMaps read_maps(Babies babies, Maps maps, ProductMode mode) {
  return {read_map_steps<Plaintext>(babies, maps), mode};
}

std::vector<Ciphertext> linear_maps(const Context& self, Objects xs, const LinearMaps& maps,
                                    Object tick) {
  return without_gil([&, x = pointers<Ciphertext>(xs)] {
    return Evaluator(self).linear_maps(x, maps, to_tick(tick));
  });
}

void bind_context(py::class_<Context> type) {
  using Self = const Context&;
  using In = const Ciphertext&;
  type.def_property_readonly("fingerprint", [](Self x) { return x.tables->key_id()->fingerprint; })
      .def_property_readonly("is_seeded", [](Self x) { return x.tables->entropy().is_seeded(); })
      .def_property_readonly("transforms_run", [](Self x) { return x.tables->transforms_run(); })
      .def("limit", [](Self self, In x) { return self.tables->model().limit(x.state); })
      .def("for_encryption", &Context::for_encryption)
      .def("encrypt", on_context(&Encryptor::encrypt))
      .def("with_worst_case_bound",
           [](Self self, In x) { return Encryptor(self).with_worst_case_bound(x); })
      .def("hide_trivial", on_context(&Encryptor::hide_trivial))
      .def("add", on_context(&Evaluator::add))
      .def("add_plain", on_context(&Evaluator::add_plain))
      .def("add_scalar", on_context(&Evaluator::add_scalar))
      .def("multiply_plain", on_context(&Evaluator::multiply_plain))
      .def("multiply_scalar", on_context(&Evaluator::multiply_scalar))
      .def("tensor", on_context(&Evaluator::tensor))
      .def("relinearize", on_context(&Evaluator::relinearize))
      .def("mod_switch", on_context(&Evaluator::mod_switch))
      .def("drop_before_product", on_context(&Evaluator::drop_before_product))
      .def("drop_to_level", on_context(&Evaluator::drop_to_level))
      .def("drop_to_best_modulus", on_context(&Evaluator::drop_to_best_modulus))
      .def("switch_like", on_context(&Evaluator::switch_like))
      .def("divide", [](Self self, In x, u64 by) { return Evaluator(self).divide(x, by); })
      .def("switch_parameters", on_context(&Evaluator::switch_parameters))
      .def("compact", on_context(&Evaluator::compact))
      .def("raise_bound", on_context(&Evaluator::raise_bound))
      .def("rerandomize", on_context(&Evaluator::rerandomize))
      .def("hide_operands", on_context(&Evaluator::hide_operands));
  type.def(
      "multiply", [](Self self, In a, In b) { return Evaluator(self).multiply(a, b); },
      WithoutGil());
  type.def("inner_product_then_drop", [](Self self, Objects a, Objects b, Object tick) {
    return inner_product(self, a, b, {.then_drop = true}, tick);
  });
  type.def("inner_product", [](Self self, Objects a, Objects b, Object tick) {
    return inner_product(self, a, b, {}, tick);
  });
  type.def("manual_inner_product", [](Self self, Objects a, Objects b, bool then_drop) {
    return inner_product(self, a, b, {.manual = true, .then_drop = then_drop}, py::none());
  });
  type.def("weighted_sum", [](Self self, Objects xs, Scalars scalars) {
    return without_gil(
        [&, x = pointers<Ciphertext>(xs)] { return Evaluator(self).weighted_sum(x, scalars); });
  });
  type.def("weighted_sums", [](Self self, Objects xs, const Integers& matrix, Object tick) {
    return without_gil([&, x = pointers<Ciphertext>(xs), weights = entries(matrix)] {
      return Evaluator(self).weighted_sums(x, weights, to_tick(tick));
    });
  });
  type.def("plain_sum", [](Self self, Objects xs, Objects plaintexts) {
    const auto weights = pointers<Plaintext>(plaintexts);
    return without_gil(
        [&, x = pointers<Ciphertext>(xs)] { return Evaluator(self).plain_sum(x, weights); });
  });
  type.def("sum_across_levels", [](Self self, Objects xs, Scalars scalars, bool then_drop) {
    const auto x = pointers<Ciphertext>(xs);
    return without_gil([&] { return Evaluator(self).sum_across_levels(x, scalars, then_drop); });
  });
  type.def("automorphisms", [](Self self, In x, const std::vector<u64>& ks, Object tick) {
    return without_gil([&] { return Evaluator(self).automorphisms(x, ks, to_tick(tick)); });
  });
  type.def("linear_maps", [](Self self, Objects xs, Babies babies, Maps maps, Object tick) {
    return linear_maps(self, xs, read_maps(babies, maps, {}), tick);
  });
  type.def("manual_linear_maps",
           [](Self self, Objects xs, Babies babies, Maps maps, bool then_drop, Object tick) {
             return linear_maps(self, xs, read_maps(babies, maps, {true, then_drop}), tick);
           });
}

// A simulator's methods take the arguments of a context's, so that one caller can drive both.
void bind_simulator(py::class_<Simulator> type) {
  using Self = Simulator&;
  using In = const State&;
  using States = const std::vector<State>&;
  type.def_property_readonly("min_budget", &Simulator::min_budget)
      .def_property_readonly("cost", &Simulator::cost)
      .def_property_readonly("dropped_bounds", &Simulator::dropped_bounds)
      .def("moduli", &Simulator::moduli)
      .def("limit", &Simulator::limit)
      .def("encrypt", &Simulator::encrypt)
      .def("multiply_plain", &Simulator::multiply_plain)
      .def("drop_before_product", &Simulator::drop_before_product)
      .def("drop_to_level", &Simulator::drop_to_level)
      .def("drop_to_best_modulus", &Simulator::drop_to_best_modulus)
      .def("switch_like", &Simulator::switch_like)
      .def("divide", &Simulator::divide)
      .def("raised", &Simulator::raised)
      .def("compact", &Simulator::compact)
      .def("raise_bound", &Simulator::raise_bound)
      .def("hide_trivial", [](Self, In x) { return x; })
      .def("rerandomize", &Simulator::rerandomize)
      .def("hide_operands", &Simulator::hide_operands)
      .def("add", [](Self self, In a, In b, Object) { return self.add(a, b); })
      .def("add_plain", [](Self self, In x, Object, Object) { return self.add_plain(x); })
      .def("add_scalar", [](Self self, In x, Object) { return self.add_scalar(x); })
      .def("weighted_sum", [](Self self, States xs, Scalars c) { return self.weighted_sum(xs, c); })
      .def("plain_sum", [](Self self, States xs, Object) { return self.plain_sum(xs); });
  type.def("weighted_sums", [](Self self, States xs, const Integers& matrix, Object) {
    return self.weighted_sums(xs, entries(matrix));
  });
  type.def("inner_product",
           [](Self self, States a, States b, Object) { return self.inner_product(a, b, {}); });
  type.def("inner_product_then_drop", [](Self self, States a, States b, Object) {
    return self.inner_product(a, b, {.then_drop = true});
  });
  type.def("manual_inner_product", [](Self self, States a, States b, bool then_drop) {
    return self.inner_product(a, b, {.manual = true, .then_drop = then_drop});
  });
  type.def("sum_across_levels", [](Self self, States xs, Scalars scalars, bool then_drop) {
    return self.sum_across_levels(xs, scalars, then_drop);
  });
  type.def("automorphisms", [](Self self, In x, const std::vector<u64>& ks, Object) {
    return self.automorphisms(x, ks.size());
  });
  type.def("linear_maps", [](Self self, States xs, Babies babies, Maps maps, Object) {
    return self.linear_maps(xs, read_maps(babies, maps, {}));
  });
  type.def("manual_linear_maps",
           [](Self self, States xs, Babies babies, Maps maps, bool then_drop, Object) {
             return self.linear_maps(xs, read_maps(babies, maps, {true, then_drop}));
           });
}

}  // namespace

void bind_exact(py::module_& module) {
  bind_parameters(module);
  bind_values(module);
  bind_keys(module);
  bind_context(engine_class<Context>(module, "Context"));
  bind_simulator(engine_class<Simulator>(module, "Simulator"));
  module.def("make_simulator", [](const Parameters& parameters) { return Simulator(parameters); });
}

}  // namespace cyclotome::bindings
