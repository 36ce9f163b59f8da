#include "multiparty/schemes.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace cyclotome::multiparty {
namespace {

// For noise of at most 2^log_cap.
size_t flood_width(double log_cap) {
  return static_cast<size_t>(std::ceil(log_cap)) + kShareFloodBits + 1;
}

template <class Tables, class Ciphertext>
void check_target(const Tables& tables, const Ciphertext& x) {
  check_key_id(x, *tables.key_id());
  require(tables.model().parameters().options.sharing.is_joint(), "shares are for several parties");
  require(x.parts.size() == 2, "shares are of a ciphertext in two parts");
  if (x.state.has_floods) {
    throw NoiseBudgetError(
        "This value was itself made of decryption shares, and has no room for further floods. "
        "Switch values only to an ordinary key pair.");
  }
}

template <class Ciphertext, class KeyId>
void check_reader(const KeyId& joint, const KeyId& reader) {
  if (is_joint(reader.fingerprint)) {
    throw KeyMismatchError(
        "to is a committee's context, which no one holds the secret key of. Give that of the "
        "reader's own key pair, or leave it out.");
  }
  const auto renamed = std::make_shared<const KeyId>(KeyId{reader.fingerprint, joint.parameters});
  check_key_id(Ciphertext{{}, {}, renamed}, reader);
}

// A ciphertext with no noise on the lowest rung whose cap holds a rounding. A modulus switch keeps
// the ratio of noise to cap, so any ciphertext arrives there with at most twice the cap.
exact::State at_share_rung(const exact::NoiseModel& model) {
  exact::State x = model.fresh();
  for (x.rung = 1; x.rung < model.ladder().top(); ++x.rung) {
    if (model.limit(x) >= model.bounds().rounding()) break;
  }
  return x;
}

}  // namespace

Base share_base(const exact::Tables& tables) { return tables.base(at_share_rung(tables.model())); }

// A value that is large, or has no error to spare, cannot leave its level.
Base share_base(const ckks::Tables& tables) { return tables.q(); }

SharePlan<exact::State> plan_share(const exact::Tables& tables, const exact::Ciphertext& x,
                                   bool /*has_reader*/) {
  check_target(tables, x);
  const exact::NoiseModel& model = tables.model();
  if (!(model.budget(x.state) > 0)) {
    throw NoiseBudgetError(text("This value's noise could reach ", x.state.bound, " bits, and a ",
                                "share hides ", model.limit(x.state), ". Leave the guard on."));
  }
  const exact::Parameters& parameters = model.parameters();
  const i64 parties = parameters.options.sharing.parties;
  exact::State result = model.leave_levels(x.state, at_share_rung(model).rung);
  const double noise = model.limit(result) + 1;
  const size_t width = flood_width(noise);
  const double floods = static_cast<double>(width - 1) + sum_of_floods(parameters.ring, parties);
  const double encryptions = model.norm().public_errors() + log2_of(parties);
  result.bound = log_sum(floods, log_sum(noise, encryptions));
  result.has_floods = true;
  return {{x.parts, x.base(), tables.base(result), width}, result};
}

// Without a reader, shares take only the primes that hold the values, as a decryption does.
SharePlan<ckks::State> plan_share(const ckks::Tables& tables, const ckks::Ciphertext& x,
                                  bool has_reader) {
  check_target(tables, x);
  const ckks::NoiseModel& model = tables.model();
  if (!model.is_safe(x.state)) {
    throw NoiseBudgetError(
        "This value might have overflowed or passed the tolerance, and then a share would not hide "
        "its noise. Leave the guard on.");
  }
  const ckks::FloodBounds& bounds = model.flood_bounds();
  // Only a false bound puts a ciphertext at a stage whose rounding is above the cap.
  const double cap =
      std::max(bounds.max_error, model.rounding(x.state.stage)) / bounds.noise_weight;
  const size_t width = flood_width(std::log2(cap * model.scale(x.state.stage).high));

  ckks::State result = x.state;
  result.has_floods = true;
  result.error += bounds.floods;
  const Base base = has_reader ? x.base() : tables.needed_primes(x);
  return {{x.parts, base, base, width}, model.completed(result)};
}

const rlwe::PublicKey& reader_key(const exact::Tables& joint, const exact::Context& reader) {
  check_reader<exact::Ciphertext>(*joint.key_id(), *reader.tables->key_id());
  return reader.keys.public_key();
}

const rlwe::PublicKey& reader_key(const ckks::Tables& joint, const ckks::Context& reader) {
  check_reader<ckks::Ciphertext>(*joint.key_id(), *reader.tables->key_id());
  return reader.keys->public_key();
}

}  // namespace cyclotome::multiparty
