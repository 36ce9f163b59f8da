// Records cross as bytes: out to a writer, and in from read(max_size).
#include "io/exact_records.hpp"

#include "support/bindings.hpp"

namespace cyclotome::bindings {
namespace {

using namespace exact;

std::span<std::uint8_t> contents(const py::bytes& bytes) {
  return {reinterpret_cast<std::uint8_t*>(PyBytes_AS_STRING(bytes.ptr())),
          static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

// Calls Write(values..., sink) without the GIL. Records go out a row at a time, while it is in the
// cache.
template <auto Write, class... Values>
auto writing() {
  return [](const Values&... values, const py::object& writer) {
    const py::object start = writer.attr("start");
    const py::object append = writer.attr("append");
    const GilRelease release;
    Write(values..., [&](const Record& record) {
      const GilHold hold;
      call(start, py::int_(record.size));
      for (const Field& field : record.fields) {
        const py::bytes bytes(nullptr, field.size());
        pack_bits(field.row->words(), field.bits, contents(bytes));
        call(append, bytes);
      }
    });
  };
}

// Calls Read(values..., source) without the GIL.
template <auto Read, class... Values>
auto reading() {
  return [](const Values&... values, const py::function& read) {
    py::bytes last;
    const GilRelease release;
    return Read(values..., [&](size_t max_size) -> Bytes {
      const GilHold hold;
      last = call(read, py::int_(max_size));
      return contents(last);
    });
  };
}

}  // namespace

void bind_io(py::module_& module) {
  module.def("write_ciphertext", writing<write_ciphertext, Context, Ciphertext>());
  module.def("write_context", writing<write_context, Context>());
  module.def("write_sparse_keys", writing<write_sparse_keys, ModulusRaiser>());
  module.def("write_secret_key", writing<write_secret_key, SecretKey>());
  module.def("read_ciphertext", reading<read_ciphertext, Context>());
  module.def("read_context", reading<read_context, Parameters, Fingerprint, rlwe::Exponents>());
  module.def("read_sparse_keys", reading<read_sparse_keys, Context>());
  module.def("read_secret_key", reading<read_secret_key, Context>());
}

}  // namespace cyclotome::bindings
