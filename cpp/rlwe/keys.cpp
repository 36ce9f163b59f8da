#include "rlwe/keys.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "random/samplers.hpp"
#include "ring/limbs.hpp"

namespace cyclotome::rlwe {
namespace {

constexpr u64 kErrorLimit = u64{1} << 20;  // above every coefficient of an error, in every ring

}  // namespace

LazyParts sample_error(const Ring& ring, Stream& stream) {
  return lazy(Lift(ring.sample_error(stream), kErrorLimit));
}

// Drawn in limbs of 48 bits, of which the highest is signed.
LazyParts sample_flood(size_t n, size_t width, Stream& stream) {
  constexpr size_t kLimbBits = Limbs::kBits;
  require(width > 0, "a flood has at least one bit");
  Limbs limbs;
  for (size_t low = 0; low < width; low += kLimbBits) {
    const size_t bits = std::min(kLimbBits, width - low);
    Row limb(n, Secrecy::kSecret);
    stream.fill(limb.words());
    if (low + bits < width) {
      for (u64& word : limb.words()) word >>= 64 - bits;
    } else {
      for (i64& word : limb.integers()) word >>= static_cast<int>(64 - bits);
    }
    limbs.lifts.emplace_back(limb, u64{1} << kLimbBits);
  }
  return lazy(std::move(limbs));
}

LazyParts encrypt_seeded(LazyParts x, Poly secret, const Seed& seed) {
  return [x = std::move(x), secret = std::move(secret), seed](const Prime& prime) {
    const SharedRow a = expand_seed(seed, prime, secret.base().n());
    return LazyRows{x(prime)[0] - product(prime, a, secret.row(prime)), {prime, a}};
  };
}

std::vector<Poly> SeededPair::parts() const {
  const Base& base = body.base();
  return {body, {base, [&](const Prime& prime) { return expand_seed(seed, prime, base.n()); }}};
}

Secret::Secret(const Base& base, Stream& stream) : Secret(base, sample_ternary(stream, base.n())) {}

Secret::Secret(const Base& base, Row coefficients)
    : coefficients_(share(std::move(coefficients))),
      poly_(base, [lift = Lift(*coefficients_, 2)](const Prime& prime) {
        return lift.at(prime).compute();
      }) {}

SharedRow Secret::square(const Prime& prime) const {
  return product(prime, poly_.row(prime), poly_.row(prime)).compute();
}

LazyParts Secret::phase(std::span<const Poly> parts) const {
  require(parts.size() == 2 || parts.size() == 3, "a ciphertext has two or three parts");
  return [this, parts](const Prime& prime) {
    Products sum{{parts[1].row(prime)}, {poly_.row(prime)}, parts[0].row(prime)};
    if (parts.size() == 3) {
      sum.a.push_back(parts[2].row(prime));
      sum.b.push_back(square(prime));
    }
    return product_sums(prime, {sum});
  };
}

LazyParts Secret::encrypt_zero(const Seed& seed, Stream& stream) const {
  return encrypt_seeded(sample_error(poly_.base().ring(), stream), poly_, seed);
}

// Tests that the phase is small. Under any other secret it is uniform.
bool PublicKey::belongs_to(const Secret& secret) const {
  const Base& base = parts_[0].base();
  u64 faults = 0;
  for (size_t i = 0; i < base.size(); ++i) {
    const Modulus& q = base[i].modulus;
    const u64 bound = std::min(kErrorLimit, q.value() / 4);
    const SharedRow error = secret.phase(parts_)(base[i])[0].compute(Form::kCoefficients);
    for (const u64 word : error->words()) faults |= (2 * bound) - q.add(word, bound);
  }
  return faults >> 63 == 0;
}

LazyParts PublicKey::encrypt_zero(const Base& wide, const Base& base, Stream& stream) const {
  const Lift ternary(sample_ternary(stream, wide.n()), 2);
  const std::array errors = {sample_error(wide.ring(), stream), sample_error(wide.ring(), stream)};
  const auto wide_zero = [this, ternary, errors](const Prime& prime) {
    const SharedRow u = ternary.at(prime).compute();
    return LazyRows{product(prime, parts_[0].row(prime), u) + errors[0](prime)[0],
                    product(prime, parts_[1].row(prime), u) + errors[1](prime)[0]};
  };
  return rescale(wide_zero, wide, base);
}

}  // namespace cyclotome::rlwe
