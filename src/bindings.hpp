// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "engine_class.hpp"
#include "gil.hpp"
#include "rlwe/keys.hpp"

namespace cyclotome::bindings {

using Integers = py::array_t<i64, py::array::c_style>;
using Words = py::array_t<u64, py::array::c_style>;
using WithoutGil = py::call_guard<GilRelease>;

inline Integers to_array(const Row& row) { return copy_to_array(row.integers()); }

// Calls tick(1), unless that is None. The object must outlive the result.
inline Tick to_tick(const py::object& tick) {
  if (tick.is_none()) return {};
  return [&tick] {
    const GilHold hold;
    call(tick, py::int_(1));
  };
}

// These three have the coefficients of 1, X, X^2 and so on.
Integers to_array(const rlwe::Secret& secret);
// Shaped (polynomials, primes, n).
Words to_array(std::span<const Poly> polys);
// From coefficients shaped (primes, n), which must be reduced.
Poly to_poly(const Base& base, const Words& coefficients);

void bind_errors(py::module_& module);
void bind_threads(py::module_& module);
void bind_kernels(py::module_& module);
void bind_random(py::module_& module);
void bind_ring(py::module_& module);
void bind_rlwe(py::module_& module);
void bind_parameters(py::module_& module);
void bind_scheme(py::module_& module);
void bind_planning(py::module_& module);
void bind_storage(py::module_& module);
void bind_memory(py::module_& module);

}  // namespace cyclotome::bindings
