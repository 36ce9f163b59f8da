// Fixes for the places where pybind11 crashes, or raises the wrong error, when memory runs out.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <memory>
#include <span>

#include "support/thread_storage.hpp"

// The stock caster frees the object twice if it cannot register the wrapper, as both then own it.
template <class T>
class pybind11::detail::type_caster<std::unique_ptr<T>> {
 public:
  static constexpr auto name = type_caster_base<T>::name;

  static handle cast(std::unique_ptr<T> object, return_value_policy /*policy*/, handle parent) {
    return type_caster_base<T>::cast(object.release(), return_value_policy::take_ownership, parent);
  }
};

// If memory runs out while it copies an argument, the stock caster reports a wrong type instead.
template <class T>
struct pybind11::detail::pyobject_caster<pybind11::array_t<T, pybind11::array::c_style>> {
  using Array = array_t<T, array::c_style>;
  PYBIND11_TYPE_CASTER(Array, handle_type_name<Array>::name);

  bool load(handle given, bool convert) {
    if (!convert && !Array::check_(given)) return false;
    try {
      value = Array(reinterpret_borrow<object>(given));
      return true;
    } catch (const error_already_set& error) {
      if (error.matches(PyExc_MemoryError)) throw;
      return false;
    }
  }

  static handle cast(const handle& result, return_value_policy /*policy*/, handle /*parent*/) {
    return result.inc_ref();
  }
};

namespace cyclotome::bindings {

// An array's own constructor does not check that its copy was made.
template <class T>
pybind11::array_t<T, pybind11::array::c_style> copy_to_array(std::span<const T> values) {
  pybind11::array_t<T, pybind11::array::c_style> array(std::ssize(values));
  std::ranges::copy(values, array.mutable_data());
  return array;
}

// A tp_alloc for classes that pybind11 alone instantiates, since it does not check for null.
inline PyObject* allocate_or_throw(PyTypeObject* type, Py_ssize_t items) {
  PyObject* object = PyType_GenericAlloc(type, items);
  if (object == nullptr) throw pybind11::error_already_set();
  return object;
}

// For each extension module, as it is imported.
inline void prepare_for_lack_of_memory() {
  // A list or bytes that cannot be allocated would be a RuntimeError.
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    if (PyErr_ExceptionMatches(PyExc_MemoryError) == 0) std::rethrow_exception(std::move(thrown));
  });
  // NumPy's interface is looked up in a call_once, and a throw from there loads a library.
  pybind11::dtype::of<long>();
  allocate_thread_storage();
}

}  // namespace cyclotome::bindings
