#include "rlwe/keys.hpp"

#include <array>

#include "base/errors.hpp"
#include "random/samplers.hpp"

namespace cyclotome::rlwe {
namespace {

Poly evaluate(const Lift& lift, const Base& base) {
  return {base, [&](const Prime& prime) { return lift.at(prime).compute(); }};
}

}  // namespace

LazyParts sample_error(const Ring& ring, Stream& stream) {
  constexpr u64 kLimit = u64{1} << 20;  // above every coefficient of an error, in every ring
  return lazy(Lift(ring.sample_error(stream), kLimit));
}

LazyParts mask(LazyParts x, Poly secret, Stream& stream) {
  return [x = std::move(x), secret = std::move(secret), seed = stream.seed()](const Prime& prime) {
    const SharedRow a = expand_seed(seed, prime, secret.base().n());
    return LazyRows{x(prime)[0] - product(prime, a, secret.row(prime)), {prime, a}};
  };
}

Secret::Secret(const Base& base, Stream& stream)
    : coefficients_(share(sample_ternary(stream, base.n()))),
      poly_(evaluate(Lift(*coefficients_, 2), base)) {}

SharedRow Secret::square(const Prime& prime) const {
  return product(prime, poly_.row(prime), poly_.row(prime)).compute();
}

LazyRow Secret::phase(std::span<const Poly> parts, const Prime& prime) const {
  require(parts.size() == 2 || parts.size() == 3, "a ciphertext has two or three parts");
  Products sum{{parts[1].row(prime)}, {poly_.row(prime)}, parts[0].row(prime)};
  if (parts.size() == 3) {
    sum.a.push_back(parts[2].row(prime));
    sum.b.push_back(square(prime));
  }
  return product_sums(prime, {sum})[0];
}

LazyParts Secret::encrypt_zero(Stream& stream) const {
  return mask(sample_error(poly_.base().ring(), stream), poly_, stream);
}

PublicKey::PublicKey(const Secret& secret, const Base& base, Stream& stream)
    : parts_(compute(secret.encrypt_zero(stream), base)) {}

LazyParts PublicKey::encrypt_zero(const Base& base, Stream& stream) const {
  const Base& wide = parts_[0].base();
  const Lift ternary(sample_ternary(stream, wide.n()), 2);
  const std::array errors = {sample_error(wide.ring(), stream), sample_error(wide.ring(), stream)};
  const auto masked = [this, ternary, errors](const Prime& prime) {
    const SharedRow u = ternary.at(prime).compute();
    return LazyRows{product(prime, parts_[0].row(prime), u) + errors[0](prime)[0],
                    product(prime, parts_[1].row(prime), u) + errors[1](prime)[0]};
  };
  return rescale(masked, wide, base);
}

}  // namespace cyclotome::rlwe
