// Seeds and messages cross as bytes, or as any other buffer of them.
#include <set>

#include "multiparty/joint_keys.hpp"
#include "multiparty/schemes.hpp"
#include "multiparty/shamir.hpp"
#include "support/bindings.hpp"

namespace cyclotome::multiparty {
namespace {

namespace py = pybind11;
using bindings::contents, bindings::engine_class, bindings::without_gil;

// Some parties' messages. It keeps their buffers from being freed or resized.
class Messages {
 public:
  using Given = std::vector<std::pair<size_t, py::buffer>>;

  explicit Messages(const Given& given) {
    for (const auto& [party, buffer] : given) {
      const py::buffer_info& view = views_.emplace_back(buffer.request());
      require(view.ndim == 1 && view.itemsize == 1 && view.strides[0] == 1, "a message is bytes");
      const auto* first = static_cast<const std::uint8_t*>(view.ptr);
      messages_.push_back({party, {first, static_cast<size_t>(view.size)}});
    }
  }

  std::span<const Message> all() const { return messages_; }

 private:
  std::vector<py::buffer_info> views_;
  std::vector<Message> messages_;
};

// Seeds of 32 bytes each, in memory that is wiped.
class Seeds {
 public:
  explicit Seeds(const std::vector<py::bytes>& given) : seeds_(given.size()) {
    for (const py::bytes& bytes : given)
      require(contents(bytes).size() == sizeof(Seed), "a seed or a key has 32 bytes");
    for (size_t i = 0; i < given.size(); ++i) {
      ByteReader in(contents(given[i]));
      for (u64& word : seeds_[i]) word = in.word();
    }
  }
  explicit Seeds(const py::bytes& given) : Seeds(std::vector{given}) {}
  Seeds(const Seeds&) = delete;
  Seeds& operator=(const Seeds&) = delete;
  ~Seeds() { wipe(seeds_.data(), seeds_.size() * sizeof(Seed)); }

  const Seed& one() const { return seeds_[0]; }
  PairKeys all() const { return seeds_; }

 private:
  std::vector<Seed> seeds_;
};

// Calls write(room) without the GIL.
template <class Write>
py::bytes written(size_t size, const Write& write) {
  py::bytes bytes(nullptr, size);
  const Room room = contents(bytes);
  prefer_huge_pages(room.data(), size);
  without_gil([&] { write(room); });
  return bytes;
}

py::bytes packed(const Poly& poly) {
  return written(poly_size(poly.base()), [&](Room room) { put(poly, room); });
}

// The types of one family of schemes.
struct Exact {
  using Parameters = exact::Parameters;
  using Tables = exact::Tables;
  using Context = exact::Context;
  using Ciphertext = exact::Ciphertext;
  using SecretKey = exact::SecretKey;

  static rlwe::KeyStore held(rlwe::KeyStore keys) { return keys; }
};

struct Ckks {
  using Parameters = ckks::Parameters;
  using Tables = ckks::Tables;
  using Context = ckks::Context;
  using Ciphertext = ckks::Ciphertext;
  using SecretKey = ckks::SecretKey;

  static auto held(rlwe::KeyStore keys) {
    return std::make_shared<const rlwe::KeyStore>(std::move(keys));
  }
};

template <class Family>
struct Bindings {
  using Tables = Family::Tables;
  using Context = Family::Context;
  using Ciphertext = Family::Ciphertext;
  using Given = std::vector<Ciphertext>;
  using PairKeyBytes = const std::vector<py::bytes>&;

  struct Setup {
    std::shared_ptr<const Tables> tables;
    Committee committee;
  };

  struct Holder {
    std::shared_ptr<const Tables> tables;
    KeyHolder holder;
  };

  struct Plans {
    Plans(const Tables& tables, const Given& given, bool has_reader) {
      for (const Ciphertext& x : given) {
        targets.push_back(each.emplace_back(plan_share(tables, x, has_reader)).target);
      }
    }

    std::vector<SharePlan<decltype(Ciphertext::state)>> each;
    std::vector<Target> targets;
  };

  static Setup make_setup(const Family::Parameters& parameters, const std::set<u64>& exponents,
                          const py::bytes& seed) {
    const Sharing& sharing = parameters.options.sharing;
    require(sharing.is_joint(), "a committee has several parties");
    const Seed common = Seeds(seed).one();
    const auto tables =
        std::make_shared<const Tables>(parameters, std::nullopt, joint_fingerprint(common));
    return {tables,
            {tables,
             sharing,
             common,
             tables->public_base(),
             share_base(*tables),
             {exponents.begin(), exponents.end()}}};
  }

  static py::bytes public_part(const Setup& self, const py::bytes& secret) {
    const Seeds own(secret);
    return written(public_part_size(self.committee),
                   [&](Room room) { write_public_part(self.committee, own.one(), room); });
  }

  static py::bytes evaluation_part(const Setup& self, const py::bytes& secret,
                                   const Messages::Given& public_parts,
                                   const py::object& progress) {
    const Seeds own(secret);
    const Tick tick = bindings::to_tick(progress);
    const Messages parts(public_parts);
    return written(evaluation_part_size(self.committee), [&](Room room) {
      write_evaluation_part(self.committee, own.one(), parts.all(), room, tick);
    });
  }

  static Context context(const Setup& self, const Messages::Given& public_parts,
                         const Messages::Given& evaluation_parts) {
    const Messages first(public_parts);
    const Messages second(evaluation_parts);
    return without_gil([&] {
      return Context{self.tables,
                     Family::held(add_up_keys(self.committee, first.all(), second.all()))};
    });
  }

  static std::map<size_t, py::bytes> deal_out(const Setup& self, size_t party,
                                              const py::bytes& secret, PairKeyBytes pair_keys) {
    const Seeds own(secret);
    const Seeds pairs(pair_keys);
    const std::vector<Poly> values =
        without_gil([&] { return deal(self.committee, party, own.one(), pairs.all()); });
    std::map<size_t, py::bytes> dealt;
    for (const size_t receiver : receivers(self.committee, party))
      dealt.emplace(receiver, packed(values[dealt.size()]));
    return dealt;
  }

  static py::bytes key_share(const Setup& self, size_t party, const py::bytes& secret,
                             PairKeyBytes pair_keys, const Messages::Given& dealt) {
    const Seeds own(secret);
    const Seeds pairs(pair_keys);
    const Messages values(dealt);
    return packed(without_gil(
        [&] { return collect(self.committee, party, own.one(), pairs.all(), values.all()); }));
  }

  static Holder holder(const Setup& self, size_t party, const py::bytes& secret,
                       PairKeyBytes pair_keys, const py::buffer& key_share) {
    const Base& base = self.committee.share_base;
    const Messages stored({{party, key_share}});
    MessageSum read(stored.all(), poly_size(base), "key share", Secrecy::kSecret);
    return {self.tables, KeyHolder(self.committee, party, Seeds(secret).one(),
                                   Seeds(pair_keys).all(), read.next(base))};
  }

  static py::bytes share(const Holder& self, const Given& given, const py::bytes& hash,
                         const std::vector<size_t>& quorum, const Context* reader) {
    const Request request{Seeds(hash).one(), quorum,
                          reader != nullptr ? &reader_key(*self.tables, *reader) : nullptr};
    const Plans plans(*self.tables, given, reader != nullptr);
    return written(share_size(plans.targets, reader != nullptr),
                   [&](Room room) { self.holder.write_share(plans.targets, request, room); });
  }

  static std::vector<Ciphertext> combine(const Context& joint, const Given& given,
                                         const Messages::Given& shares, const Context* reader) {
    if (reader != nullptr) reader_key(*joint.tables, *reader);
    const Plans plans(*joint.tables, given, reader != nullptr);
    const Tables& owner = *(reader != nullptr ? reader : &joint)->tables;
    const Messages messages(shares);
    return without_gil([&] {
      std::vector<Ciphertext> results;
      for (const auto& parts : add_up_shares(plans.targets, messages.all(), reader != nullptr))
        results.push_back(finish(owner, plans.each[results.size()], parts));
      return results;
    });
  }

  // The primes of a share, and the width of its flood.
  static auto describe_share(const Context& joint, const Ciphertext& x, bool has_reader) {
    const Target target = plan_share(*joint.tables, x, has_reader).target;
    return std::pair(target.base.values(), target.flood_width);
  }

  static Family::SecretKey zero_key(const Context& joint) {
    Row zeros(joint.tables->q().n());
    std::ranges::fill(zeros.words(), 0);
    return {joint.tables, std::move(zeros)};
  }

  // `type` and `word` go into the names of the classes and of the functions.
  static void bind(py::module_& module, const char* type, const char* word) {
    using In = const Setup&;
    engine_class<Setup>(module, text(type, "JointSetup").c_str())
        .def_property_readonly("fingerprint", [](In x) { return x.tables->key_id()->fingerprint; })
        .def("public_part", public_part)
        .def("evaluation_part", evaluation_part)
        .def("context", context)
        .def("dealers", [](In x, size_t party) { return dealers(x.committee, party); })
        .def("deal", deal_out)
        .def("key_share", key_share)
        .def("holder", holder);
    engine_class<Holder>(module, text(type, "KeyHolder").c_str()).def("share", share);
    module.def(text("make_", word, "joint_setup").c_str(), make_setup);
    module.def(text("combine_", word, "shares").c_str(), combine);
    module.def(text("describe_", word, "share").c_str(), describe_share);
    module.def(text("make_", word, "zero_key").c_str(), zero_key);
  }
};

}  // namespace
}  // namespace cyclotome::multiparty

void cyclotome::bindings::bind_multiparty(py::module_& module) {
  using namespace multiparty;
  Bindings<Exact>::bind(module, "", "");
  Bindings<Ckks>::bind(module, "Ckks", "ckks_");
}
