// Records, which cross as bytes: out to write(record), and in from read(most).
#include "scheme/storage.hpp"

#include "bindings.hpp"

namespace cyclotome::bindings {
namespace {

std::span<std::uint8_t> contents(const py::bytes& bytes) {
  return {reinterpret_cast<std::uint8_t*>(PyBytes_AS_STRING(bytes.ptr())),
          static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

// Runs work(sink) without the GIL.
template <class Work>
void writing(const py::function& write, Work work) {
  const GilRelease release;
  work([&](const Record& record) {
    const GilHold hold;
    const py::bytes bytes(nullptr, record.size());
    {
      const GilRelease meanwhile;
      record.write(contents(bytes));
    }
    call(write, bytes);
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
  using Function = const py::function&;
  module.def("write_ciphertext", [](const Context& context, const Ciphertext& x, Function write) {
    writing(write, [&](const Sink& sink) { write_ciphertext(context, x, sink); });
  });
  module.def("write_context", [](const Context& context, Function write) {
    writing(write, [&](const Sink& sink) { write_context(context, sink); });
  });
  module.def("write_secret_key", [](const SecretKey& key, Function write) {
    writing(write, [&](const Sink& sink) { write_secret_key(key, sink); });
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
