// Encryptions of zero and key switching, under the secret that a seed stands for.
#include "bindings.hpp"
#include "rlwe/key_switching.hpp"

namespace cyclotome::bindings {
namespace {

Form form(bool evaluations) { return evaluations ? Form::kEvaluations : Form::kCoefficients; }

// A relinearization key and three parts for it, in both forms. MG's experiments time its variants.
struct Switcher {
  Base all;
  rlwe::Gadget gadget;
  rlwe::SwitchingKey key;
  Integers secret;
  std::array<std::vector<Poly>, 2> operands;  // by form
  std::vector<Poly> result;
};

Switcher make_switcher(const Base& q, const Base& p, const rlwe::GadgetShape& shape,
                       const Seed& seed) {
  Stream stream(seed, 0);
  const rlwe::Secret secret(q | p, stream);
  rlwe::Gadget gadget(q, p, shape);
  rlwe::SwitchingKey key = rlwe::make_relinearization_key(gadget, secret, stream, {});
  return {q | p, std::move(gadget), std::move(key), to_array(secret), {}, {}};
}

void bind_switcher(py::module_& module) {
  using py::literals::operator""_a;
  // The primes of q that these name.
  static constexpr auto kSubset = [](const Switcher& self, const std::vector<u64>& primes) {
    const Base q = self.all - self.gadget.special();
    Base subset = q.where([&](size_t i) { return std::ranges::count(primes, q[i].value()) > 0; });
    require(subset.size() > 0 && subset.values() == primes, "the primes lie in q, in its order");
    return subset;
  };
  engine_class<Switcher>(module, "Switcher")
      .def_readonly("secret", &Switcher::secret)
      .def_property_readonly("transforms_run",
                             [](const Switcher& self) {
                               return self.all.transforms_run() + self.gadget.transforms_run();
                             })
      .def("load",
           [](Switcher& self, const std::vector<u64>& primes, const std::array<Words, 3>& parts) {
             const Base base = kSubset(self, primes);
             std::vector<Poly> polys;
             for (const Words& part : parts) polys.push_back(to_poly(base, part));
             self.operands = {compute(lazy(polys), base, Form::kCoefficients), polys};
           })
      .def(
          "run",
          [](Switcher& self, const std::vector<u64>& to, bool reads, bool writes) {
            const std::vector<Poly>& parts = self.operands.at(static_cast<size_t>(form(reads)));
            require(!parts.empty(), "the parts are loaded first");
            const Base target = kSubset(self, to);
            self.result = compute(
                rlwe::relinearize(self.gadget, self.key, lazy(parts), parts[0].base(), target),
                target, form(writes));
          },
          "to"_a, "reads_evaluations"_a = true, "writes_evaluations"_a = true)
      .def("result", [](const Switcher& self) {
        require(!self.result.empty(), "there is no result yet");
        return to_array(self.result);
      });
  module.def(
      "make_switcher",
      [](const Base& q, const Base& p, const Seed& seed, size_t digits, int base_bits,
         size_t key_digits, bool folded) {
        return make_switcher(q, p, {digits, base_bits, key_digits, folded}, seed);
      },
      "q"_a, "p"_a, "seed"_a, "digits"_a, "base_bits"_a = 0, "key_digits"_a = 0, "folded"_a = true);
}

}  // namespace

void bind_rlwe(py::module_& module) {
  module.def("encrypt_zero", [](const Base& q, const Base& p, const Seed& seed) {
    require(q.size() > 0, "a ciphertext needs a prime");
    Stream stream(seed, 0);
    const rlwe::Secret secret(q | p, stream);
    const rlwe::PublicKey key(secret, q | p, stream);
    return py::make_tuple(to_array(secret), to_array(compute(key.encrypt_zero(q, stream), q)));
  });
  bind_switcher(module);
}

}  // namespace cyclotome::bindings
