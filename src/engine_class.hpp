// How C++ objects appear in Python.
#pragma once

#include <pybind11/pybind11.h>

#include "out_of_memory.hpp"

namespace cyclotome::bindings {

namespace py = pybind11;

// A class whose objects come from the engine alone, so that none is ever uninitialised.
template <class T>
py::class_<T> engine_class(py::module_& module, const char* name) {
  const py::custom_type_setup setup([](PyHeapTypeObject* type) {
    type->ht_type.tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
    type->ht_type.tp_alloc = allocate_or_throw;
  });
  return py::class_<T>(module, name, setup, py::is_final()).def("__reduce__", [](const T&) {
    throw py::type_error("an engine object cannot be pickled");
  });
}

}  // namespace cyclotome::bindings
