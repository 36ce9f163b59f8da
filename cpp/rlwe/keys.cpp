#include "rlwe/keys.hpp"

#include "base/errors.hpp"
#include "random/samplers.hpp"

namespace cyclotome::rlwe {
namespace {

// Above every coefficient of a secret or an error, in every ring.
constexpr u64 kSmallLimit = u64{1} << 20;

Sum error(const Base& base, Stream& stream) {
  return Lift(base.ring().sample_error(stream), kSmallLimit);
}

Poly ternary_poly(const Row& coefficients, const Base& base) {
  return Sum(Lift(coefficients, 2)).poly(base, Form::kEvaluations, Secrecy::kSecret);
}

}  // namespace

Secret::Secret(const Base& base, Stream& stream)
    : coefficients_(share(sample_ternary(stream, base.n()))),
      poly_(ternary_poly(*coefficients_, base)) {}

Poly Secret::square(const Base& base) const {
  return product(base, poly_, poly_, Secrecy::kSecret);
}

Sum Secret::phase(std::span<const Poly> parts) const {
  require(parts.size() == 2 || parts.size() == 3, "a ciphertext has two or three parts");
  const Base& base = parts.front().base();
  std::vector<Poly> powers = {poly_};
  if (parts.size() == 3) powers.push_back(square(base));
  return Sum(parts.front()) + product_sum(base, parts.subspan(1), powers, Secrecy::kSecret);
}

Pair encrypt_zero(const Secret& secret, const Base& base, Stream& stream) {
  const Poly mask = expand_seed(base, stream.seed());
  return {error(base, stream) - product(base, mask, secret.poly(), Secrecy::kSecret), mask};
}

PublicKey::PublicKey(const Secret& secret, const Base& base, Stream& stream)
    : parts_(compute(rlwe::encrypt_zero(secret, base, stream), base)) {}

Pair PublicKey::encrypt_zero(const Base& base, Stream& stream) const {
  const Base& wide = parts_.front().base();
  const Poly ephemeral = ternary_poly(sample_ternary(stream, wide.n()), wide);
  Pair zero;
  for (size_t i = 0; i < zero.size(); ++i) {
    const Sum masked = product(wide, parts_[i], ephemeral, Secrecy::kSecret);
    zero[i] = rescale(masked + error(wide, stream), wide, base);
  }
  return zero;
}

std::vector<Poly> compute(std::span<const Sum> parts, const Base& base) {
  std::vector<Poly> polys;
  for (const Sum& part : parts) polys.push_back(part.poly(base));
  return polys;
}

}  // namespace cyclotome::rlwe
