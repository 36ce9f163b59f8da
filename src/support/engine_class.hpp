// How C++ objects appear in Python.
#pragma once

#include <pybind11/native_enum.h>
#include <pybind11/pybind11.h>

#include "support/out_of_memory.hpp"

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

// An enum.Enum, whose members cross the boundary as themselves and never as integers.
template <class T>
void bind_enum(py::module_& module, const char* name,
               std::initializer_list<std::pair<const char*, T>> members) {
  py::native_enum<T> type(module, name, "enum.Enum");
  for (const auto& [member, value] : members) type.value(member, value);
  type.finalize();
}

}  // namespace cyclotome::bindings
