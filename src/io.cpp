// Records cross as bytes: out to a writer, and in from read(max_size).
#include "io/ckks_records.hpp"
#include "io/exact_records.hpp"
#include "support/bindings.hpp"

namespace cyclotome::bindings {
namespace {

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

// Calls work(source) without the GIL.
template <class Work>
auto from_source(const py::function& read, const Work& work) {
  py::bytes last;
  const GilRelease release;
  return work([&](size_t max_size) -> Bytes {
    const GilHold hold;
    last = call(read, py::int_(max_size));
    return contents(last);
  });
}

template <auto Read, class Context>
auto reading() {
  return [](const Context& context, const py::function& read) {
    return from_source(read, [&](const Source& source) { return Read(context, source); });
  };
}

// `later` is None, or has the methods skip(size), which gives a record a number, and fetch(number).
// The context only borrows it, so the binding keeps it alive.
Deferral to_deferral(py::handle later) {
  if (later.is_none()) return {};
  const auto ask = [later]<class T>(const char* method, size_t argument) {
    const GilHold hold;
    return call(later.attr(method), py::int_(argument)).template cast<T>();
  };
  return [ask](size_t size) {
    const auto number = ask.operator()<size_t>("skip", size);
    return [ask, number] { return ask.operator()<std::string>("fetch", number); };
  };
}

template <class Parameters>
auto load_context(const Parameters& parameters, const rlwe::Fingerprint& fingerprint,
                  const SeededExponents& automorphisms, const py::function& read,
                  py::handle later) {
  const Deferral defer = to_deferral(later);
  const auto read_all = [&](const Source& source) {
    return read_context(parameters, fingerprint, read_exponents(automorphisms), source, defer);
  };
  return from_source(read, read_all);
}

void bind_exact_records(py::module_& module) {
  module.def("write_ciphertext",
             writing<exact::write_ciphertext, exact::Context, exact::Ciphertext>());
  module.def("write_context", writing<exact::write_context, exact::Context>());
  module.def("write_sparse_keys", writing<exact::write_sparse_keys, exact::ModulusRaiser>());
  module.def("write_secret_key", writing<exact::write_secret_key, exact::SecretKey>());
  module.def("read_ciphertext", reading<exact::read_ciphertext, exact::Context>());
  module.def("read_context", load_context<exact::Parameters>, py::keep_alive<0, 5>());
  module.def("read_sparse_keys", reading<exact::read_sparse_keys, exact::Context>());
  module.def("read_secret_key", reading<exact::read_secret_key, exact::Context>());
}

void bind_ckks_records(py::module_& module) {
  module.def("write_ckks_ciphertext",
             writing<ckks::write_ciphertext, ckks::Context, ckks::Ciphertext>());
  module.def("write_ckks_context", writing<ckks::write_context, ckks::Context>());
  module.def("write_ckks_sparse_keys", writing<ckks::write_sparse_keys, ckks::ModulusRaiser>());
  module.def("write_ckks_secret_key", writing<ckks::write_secret_key, ckks::SecretKey>());
  module.def("read_ckks_ciphertext", reading<ckks::read_ciphertext, ckks::Context>());
  module.def("read_ckks_context", load_context<ckks::Parameters>, py::keep_alive<0, 5>());
  module.def("read_ckks_sparse_keys", reading<ckks::read_sparse_keys, ckks::Context>());
  module.def("read_ckks_secret_key", reading<ckks::read_secret_key, ckks::Context>());
}

}  // namespace

void bind_io(py::module_& module) {
  bind_exact_records(module);
  bind_ckks_records(module);
}

}  // namespace cyclotome::bindings
