// Raises the engine's errors as the classes of cyclotome._errors.
#include "bindings.hpp"

namespace cyclotome::bindings {
namespace {

template <class EngineError>
void translate(const char* name) {
  static const char* const kName = name;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(std::move(thrown));
    } catch (const EngineError& error) {
      py::set_error(py::module_::import("cyclotome._errors").attr(kName), error.what());
    }
  });
}

}  // namespace

void bind_errors(py::module_& /*module*/) {
  translate<ParameterError>("ParameterError");
  translate<EncodingError>("EncodingError");
  translate<NoiseBudgetError>("NoiseBudgetError");
  translate<FormatError>("FormatError");
  translate<MissingKeyError>("MissingKeyError");
  translate<KeyMismatchError>("KeyMismatchError");
}

}  // namespace cyclotome::bindings
