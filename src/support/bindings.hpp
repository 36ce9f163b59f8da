// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "rlwe/key_store.hpp"
#include "support/engine_class.hpp"
#include "support/gil.hpp"

namespace cyclotome::bindings {

using Integers = py::array_t<i64, py::array::c_style>;
using Words = py::array_t<u64, py::array::c_style>;
using WithoutGil = py::call_guard<GilRelease>;

inline Integers to_array(const Row& row) { return copy_to_array(row.integers()); }

inline std::span<std::uint8_t> contents(const py::bytes& bytes) {
  return {reinterpret_cast<std::uint8_t*>(PyBytes_AS_STRING(bytes.ptr())),
          static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

inline size_t sample_count(size_t count) {
  require(count <= size_t{1} << 24, "at most 2^24 samples at a time");
  return count;
}

// Calls tick(1), unless that is None. The object must outlive the result.
inline Tick to_tick(const py::object& tick) {
  if (tick.is_none()) return {};
  return [&tick] {
    const GilHold hold;
    call(tick, py::int_(1));
  };
}

// For each automorphism, whether its key expands its uniform half from the seed at each use.
using SeededExponents = std::optional<std::map<u64, bool>>;

inline rlwe::Exponents read_exponents(const SeededExponents& given) {
  if (!given) return std::nullopt;
  rlwe::Exponents exponents(std::in_place);
  for (const auto& [k, seeded] : *given) {
    exponents->emplace(k, seeded ? rlwe::Uniform::kFromSeed : rlwe::Uniform::kHeld);
  }
  return exponents;
}

// The secret's coefficients of 1, X, X^2 and so on.
inline Integers to_array(const rlwe::Secret& secret) {
  const Modulus wide(u64{1} << Modulus::kMaxBits);
  Row row = secret.coefficients().copy();
  for (u64& word : row.words()) word = wide.reduce_signed(static_cast<i64>(word));
  row = secret.poly().base().ring().to_power_basis(std::move(row), wide);
  for (u64& word : row.words()) word = static_cast<u64>(wide.centre(word));
  return to_array(row);
}

// The same coefficients of polynomials, shaped (polynomials, primes, n).
inline Words to_array(std::span<const Poly> polys) {
  const Base& base = polys.front().base();
  Words array({polys.size(), base.size(), base.n()});
  u64* out = array.mutable_data();
  for (const Poly& poly : polys) {
    for (size_t i = 0; i < base.size(); ++i) {
      Row row = base.ring().to_power_basis(poly.at(base[i]).compute(Form::kCoefficients)->copy(),
                                           base[i].modulus);
      out = std::ranges::copy(row.words(), out).out;
    }
  }
  return array;
}

// Raises the engine's errors as the classes of cyclotome._base.errors.
template <class EngineError>
void translate(const char* name) {
  static const char* const kName = name;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(std::move(thrown));
    } catch (const EngineError& error) {
      py::set_error(py::module_::import("cyclotome._base.errors").attr(kName), error.what());
    }
  });
}

inline void translate_errors() {
  translate<ParameterError>("ParameterError");
  translate<EncodingError>("EncodingError");
  translate<NoiseBudgetError>("NoiseBudgetError");
  translate<FormatError>("FormatError");
  translate<MissingKeyError>("MissingKeyError");
  translate<KeyMismatchError>("KeyMismatchError");
}

// cyclotome._core has a file for each layer that the package uses.
void bind_base(py::module_& module);
void bind_arith(py::module_& module);
void bind_kernels(py::module_& module);
void bind_random(py::module_& module);
void bind_ring(py::module_& module);
void bind_model(py::module_& module);
void bind_exact(py::module_& module);
void bind_ckks(py::module_& module);
void bind_ckks_codec(py::module_& module);
void bind_ckks_bootstrap(py::module_& module);
void bind_io(py::module_& module);
void bind_multiparty(py::module_& module);

}  // namespace cyclotome::bindings
