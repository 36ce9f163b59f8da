// What the bindings of the schemes share.
#pragma once

#include "model/cost.hpp"
#include "model/map_steps.hpp"
#include "support/bindings.hpp"

namespace cyclotome::bindings {

using Object = const py::object&;
using Objects = const std::vector<py::object>&;

// Pointers into the objects, which the caller keeps alive while the GIL is released.
template <class T>
std::vector<const T*> pointers(Objects objects) {
  return py::cast(objects).cast<std::vector<const T*>>();
}

// A giant step is its terms, its exponent and the step that it goes onto.
using Babies = const std::vector<std::pair<size_t, u64>>&;
using Giant = std::tuple<std::vector<std::pair<size_t, py::object>>, u64, size_t>;
using Maps = const std::vector<std::vector<Giant>>&;

// With pointers into the plaintexts, as above.
template <class Plaintext>
MapSteps<Plaintext> read_map_steps(Babies babies, Maps maps) {
  MapSteps<Plaintext> read;
  for (const auto& [input, exponent] : babies) read.babies.push_back({input, exponent});
  for (const std::vector<Giant>& giants : maps) {
    auto& map = read.maps.emplace_back();
    for (const auto& [terms, exponent, onto] : giants) {
      map.push_back({{}, exponent, onto});
      for (const auto& [baby, plaintext] : terms) {
        map.back().terms.emplace_back(baby, py::cast<const Plaintext*>(plaintext));
      }
    }
  }
  return read;
}

// reach, special, digits, base_bits and key_digits
using StoredKeys = std::tuple<size_t, std::vector<u64>, size_t, int, size_t>;

inline std::vector<KeyPlan> read_key_plans(const std::vector<StoredKeys>& keys) {
  std::vector<KeyPlan> plans;
  for (const auto& [reach, special, digits, base_bits, key_digits] : keys) {
    plans.push_back({reach, special, {digits, base_bits, key_digits}});
  }
  return plans;
}

// The work of a key switch with each set of keys, at all the primes that it reaches.
inline std::vector<Work> switch_work(const RlweParameters& x) {
  std::vector<Work> works;
  for (const KeyPlan& plan : x.keys) works.push_back(SwitchCosts(x, plan).work(prefix(plan.reach)));
  return works;
}

// The digits in one key of each set.
inline size_t digit_count(const RlweParameters& x) {
  size_t count = 0;
  for (const KeyPlan& plan : x.keys) count += GadgetDigits(x.chain.q, plan).log_digits().size();
  return count;
}

// A scheme's parameters, with the properties that they have as RlweParameters.
template <class Parameters>
py::class_<Parameters> parameters_class(py::module_& module, const char* name) {
  using In = const Parameters&;
  return engine_class<Parameters>(module, name)
      .def_property_readonly("n", [](In x) { return x.ring.n; })
      .def_property_readonly("m", [](In x) { return x.ring.m; })
      .def_property_readonly("q", [](In x) { return x.chain.q; })
      .def_property_readonly("packed", [](In x) { return x.chain.packed; })
      .def_property_readonly("keys", [](In x) { return x.keys; })
      .def_property_readonly("digit_count", [](In x) { return digit_count(x); })
      .def_property_readonly("switch_work", [](In x) { return switch_work(x); });
}

}  // namespace cyclotome::bindings
