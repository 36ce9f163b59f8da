// Records, which cross as bytes: out to a writer, and in from read(most).
#include "scheme/storage.hpp"

#include "bindings.hpp"

namespace cyclotome::bindings {
namespace {

std::span<std::uint8_t> contents(const py::bytes& bytes) {
  return {reinterpret_cast<std::uint8_t*>(PyBytes_AS_STRING(bytes.ptr())),
          static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

// Runs work(sink) without the GIL. Records go out a row at a time, while it is in the cache.
template <class Work>
void writing(const py::object& writer, Work work) {
  const py::object start = writer.attr("start");
  const py::object append = writer.attr("append");
  const GilRelease release;
  work([&](const Record& record) {
    const GilHold hold;
    call(start, py::int_(record.size));
    for (const Field& field : record.fields) {
      const py::bytes bytes(nullptr, field.size());
      pack_bits(field.row->words(), field.bits, contents(bytes));
      call(append, bytes);
    }
  });
}

// Runs work(source) without the GIL.
template <class Work>
auto reading(const py::function& read, Work work) {
  py::bytes last;
  const GilRelease release;
  return work([&](size_t most) -> Bytes {
    const GilHold hold;
    last = call(read, py::int_(most));
    return contents(last);
  });
}

}  // namespace

void bind_storage(py::module_& module) {
  using Writer = const py::object&;
  using Function = const py::function&;
  module.def("write_ciphertext", [](const Context& context, const Ciphertext& x, Writer writer) {
    writing(writer, [&](const Sink& sink) { write_ciphertext(context, x, sink); });
  });
  module.def("write_context", [](const Context& context, Writer writer) {
    writing(writer, [&](const Sink& sink) { write_context(context, sink); });
  });
  module.def("write_sparse_keys", [](const SparseKeys& keys, Writer writer) {
    writing(writer, [&](const Sink& sink) { write_sparse_keys(keys, sink); });
  });
  module.def("read_sparse_keys", [](const Context& context, Function read) {
    return reading(read, [&](const Source& source) { return read_sparse_keys(context, source); });
  });
  module.def("write_secret_key", [](const SecretKey& key, Writer writer) {
    writing(writer, [&](const Sink& sink) { write_secret_key(key, sink); });
  });
  module.def("read_ciphertext", [](const Context& context, Function read) {
    return reading(read, [&](const Source& source) { return read_ciphertext(context, source); });
  });
  module.def("read_context", [](const Parameters& parameters, const Fingerprint& fingerprint,
                                const Context::Exponents& automorphisms, Function read) {
    return reading(read, [&](const Source& source) {
      return read_context(parameters, fingerprint, automorphisms, source);
    });
  });
  module.def("read_secret_key", [](const Context& context, Function read) {
    return reading(read, [&](const Source& source) { return read_secret_key(context, source); });
  });
}

}  // namespace cyclotome::bindings
