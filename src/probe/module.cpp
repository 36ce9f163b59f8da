// cyclotome._probe: the engine's lower layers, for tests and benchmarks. It is not in the wheel.
#include "kernels/dispatch.hpp"
#include "model/prime_supply.hpp"
#include "probe/probe.hpp"
#include "random/samplers.hpp"
#include "rlwe/operations.hpp"

namespace cyclotome::bindings {
namespace {

using py::literals::operator""_a;
using Primes = const std::vector<u64>&;

// This module has its own copy of the engine, which must not use more threads than the package's.
void share_thread_count() {
  set_thread_count(py::module_::import("cyclotome._core").attr("thread_count")().cast<size_t>());
}

template <auto Sample, class... Rest>
Integers sample(const Seed& seed, size_t count, Rest... weight) {
  require(((weight <= count) && ...), "the weight is at most the count");
  Stream stream(seed, 0);
  return to_array(Sample(stream, sample_count(count), weight...));
}

void probe_random(py::module_& module) {
  module.attr("GAUSSIAN_THRESHOLDS") = kGaussianThresholds;
  module.def("sample_gaussian", sample<sample_gaussian>);
  module.def("sample_ternary", sample<sample_ternary>);
  module.def("sample_sparse", sample<sample_sparse, size_t>);
  module.def("keystream", [](const Seed& key, u64 nonce, size_t count) {
    Row row(sample_count(count));
    Stream(key, nonce).fill(row.words());
    return to_array(row);
  });
}

// The evaluations of a polynomial with these coefficients.
LazyParts forward(In base, Matrix a) {
  return lazy(compute(lazy({from_matrix(base, a, Form::kCoefficients)}), base));
}

template <auto Change>
Words change_basis(In base, Matrix coefficients) {
  const auto changed = [&, given = from_matrix(base, coefficients)](const Prime& prime) {
    return share((base.ring().*Change)(given.row(prime)->copy(), prime.modulus));
  };
  return to_matrix(lazy({Poly(base, changed)}), base, Form::kEvaluations);
}

// The sum of weight * a over the terms, element by element. A weight is an integer or a matrix.
template <class Weight>
Words sum(In base, const std::vector<std::pair<Weight, Words>>& terms) {
  require(!terms.empty(), "a sum needs terms");
  std::vector<std::vector<Poly>> xs;
  std::vector<i64> scalars;
  std::vector<RowAt> polys;
  for (const auto& [weight, a] : terms) {
    xs.push_back({from_matrix(base, a)});
    if constexpr (std::is_integral_v<Weight>) scalars.push_back(weight);
    if constexpr (!std::is_integral_v<Weight>) polys.push_back(from_matrix(base, weight).rows());
  }
  const rlwe::Terms x(xs.begin(), xs.end());
  const LazyParts total = polys.empty() ? rlwe::weighted_sum(x, rlwe::fixed_weights(scalars))
                                        : rlwe::sum_of_products(x, polys);
  return to_matrix(total, base, Form::kEvaluations);
}

Lifter lifter(In from, In to, const std::string& name, u64 m) {
  require(from.ring().shape().m == to.ring().shape().m, "the bases belong to one ring");
  if (name == "exact") return Lift::exact;
  if (name == "fast") return Lift::fast;
  if (name == "shenoy-kumaresan") return Lift::shenoy_kumaresan;
  require(name == "montgomery", "there is no such lift");
  return [m](const LazyParts& parts, In base) { return Lift::montgomery(parts, base, m); };
}

Words extended(In from, Matrix a, In to, const std::string& lift, u64 m) {
  return to_matrix(extend(forward(from, a), from, to, lifter(from, to, lift, m)), to);
}

Words rescaled(In from, Matrix a, In to, i64 multiplier, const std::string& lift) {
  return to_matrix(rescale(forward(from, a), from, to, multiplier, lifter(from, to, lift, 0)), to);
}

void probe_ring(py::class_<Base> type) {
  type.def("from_power_basis", change_basis<&Ring::from_power_basis>)
      .def("to_power_basis", change_basis<&Ring::to_power_basis>)
      .def("inverse", [](In q, Matrix a) { return to_matrix(lazy({from_matrix(q, a)}), q); })
      .def("position", [](In q, u64 exponent) { return q.ring().position(exponent); })
      .def("weighted_sum", sum<i64>)
      .def("product_sum", sum<Words>)
      .def("extend", extended, "a"_a, "to"_a, "lift"_a = "exact", "m"_a = 0)
      .def("rescale", rescaled, "a"_a, "to"_a, "multiplier"_a, "lift"_a = "exact");
  type.def("forward",
           [](In q, Matrix a) { return to_matrix(forward(q, a), q, Form::kEvaluations); });
  type.def("automorphism", [](In q, Matrix a, u64 k) {
    return to_matrix(permute(forward(q, a), q.ring().automorphism(k)), q);
  });
  type.def("canonical_norm",
           [](In q, const std::vector<i64>& a) { return q.ring().canonical_norm(a); });
  type.def("sample_error", [](In q, const Seed& seed) {
    Stream stream(seed, 0);
    return to_array(q.ring().sample_error(stream));
  });
}

// A relinearization key and three parts for it, in the power basis. MG's experiments time its
// variants.
struct Switcher {
  // The primes of q that these values name.
  Base subset(Primes primes) const {
    const Base& q = gadget.q();
    Base base = q.where([&](size_t i) { return std::ranges::count(primes, q[i].value()) > 0; });
    require(base.size() > 0 && base.values() == primes, "the primes lie in q, in its order");
    return base;
  }

  void load(Primes primes, const std::array<Words, 3>& parts) {
    const Base base = subset(primes);
    std::vector<Poly> polys;
    for (Matrix part : parts) {
      const Words own_basis = change_basis<&Ring::from_power_basis>(base, part);
      polys.push_back(from_matrix(base, own_basis, Form::kCoefficients));
    }
    operands = {polys, compute(lazy(polys), base)};
  }

  void run(Primes to, bool reads_evaluations, bool writes_evaluations) {
    share_thread_count();
    const std::vector<Poly>& parts = operands[reads_evaluations ? 1 : 0];
    require(!parts.empty(), "the parts are loaded first");
    const Base target = subset(to);
    result = compute(rlwe::relinearize(gadget, key, lazy(parts), parts[0].base(), target), target,
                     writes_evaluations ? Form::kEvaluations : Form::kCoefficients);
  }

  u64 transforms_run() const {
    return gadget.key_base().transforms_run() + gadget.transforms_run();
  }

  rlwe::Gadget gadget;
  rlwe::SwitchingKey key;
  Integers secret;
  std::array<std::vector<Poly>, 2> operands;  // as coefficients, and as evaluations
  std::vector<Poly> result;
};

Switcher make_switcher(In q, In p, const Seed& seed, size_t digits, int base_bits,
                       size_t key_digits, bool folded) {
  Stream stream(seed, 0);
  const rlwe::Secret secret(q | p, stream);
  const KeyPlan plan{q.size(), p.values(), {digits, base_bits, key_digits, folded}};
  rlwe::Gadget gadget(q, p, plan.shape, exact_primes(q.ring().shape(), q.values(), plan));
  auto key = rlwe::generate_key(gadget, secret, nullptr, rlwe::seeds_from(stream), stream);
  return {std::move(gadget), std::move(key), to_array(secret), {}, {}};
}

void probe_rlwe(py::module_& module) {
  module.def("encrypt_zero", [](In q, In p, const Seed& seed) {
    require(q.size() > 0, "a ciphertext needs a prime");
    Stream stream(seed, 0);
    const rlwe::Secret secret(q | p, stream);
    const rlwe::PublicKey key(secret, q | p, stream.seed(), stream);
    return py::make_tuple(to_array(secret), to_array(compute(key.encrypt_zero(q, stream), q)));
  });
  engine_class<Switcher>(module, "Switcher")
      .def_readonly("secret", &Switcher::secret)
      .def_property_readonly("transforms_run", &Switcher::transforms_run)
      .def("load", &Switcher::load)
      .def("run", &Switcher::run, "to"_a, "reads_evaluations"_a = true,
           "writes_evaluations"_a = true)
      .def("result", [](const Switcher& self) {
        require(!self.result.empty(), "there is no result yet");
        return to_array(self.result);
      });
  module.def("make_switcher", make_switcher, "q"_a, "p"_a, "seed"_a, "digits"_a, "base_bits"_a = 0,
             "key_digits"_a = 0, "folded"_a = true);
}

}  // namespace

PYBIND11_MODULE(_probe, module) {
  translate_errors();
  module.def("available_isas", kernels::available);
  module.def("multiply_mod", [](u64 a, u64 b, u64 q) { return Modulus(q).multiply(a, b); });
  module.def("reduce_mod", [](i64 a, u64 q) { return Modulus(q).reduce_signed(a); });
  module.def("inverse_mod", [](u64 a, u64 q) { return Modulus(q).inverse(a); });
  probe_random(module);
  probe_ring(engine_class<Base>(module, "Base"));
  module.def("make_base", [](u64 m, Primes primes) {
    share_thread_count();
    return Base(make_ring(m), primes);
  });
  probe_rlwe(module);
  probe_reals(module);
  prepare_for_lack_of_memory();
}

}  // namespace cyclotome::bindings
