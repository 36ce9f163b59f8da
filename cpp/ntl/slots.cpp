// Encoding and decoding use the table of Tr(z^u) for u < m. The sequence Tr(z^(s * j)) in j is a
// linear recurrence, whose minimal polynomial is the factor F_s of Phi_m for the slot s.
// Coefficient j of a plaintext modulo X^m - 1 is the sum over the slots of Tr(value * z^(-s * j)) /
// m. As a power series in j, each slot's term is a fraction with the denominator F_s.
#include "ntl/slots.hpp"

#include <NTL/GF2X.h>
#include <NTL/ZZ_pX.h>
#include <NTL/mat_lzz_p.h>

#include <algorithm>
#include <numeric>

#include "ntl/crt_tree.hpp"
#include "ntl/cyclotomic.hpp"
#include "ntl/limits.hpp"

namespace cyclotome::ntl {
namespace {

using NTL::zz_pX;
__extension__ using Wide = unsigned __int128;

// Sets NTL's current modulus for Poly to t, while the result of `enter` lives.
template <class Poly>
struct Scope;

template <>
struct Scope<NTL::GF2X> {
  explicit Scope(long /*t*/) {}
  [[nodiscard]] static bool enter() { return true; }
};

template <>
struct Scope<zz_pX> {
  explicit Scope(long t) : context(t) {}
  [[nodiscard]] NTL::zz_pPush enter() const { return NTL::zz_pPush(context); }
  NTL::zz_pContext context;
};

template <>
struct Scope<NTL::ZZ_pX> {
  explicit Scope(long t) : context(NTL::ZZ(t)) {}
  [[nodiscard]] NTL::ZZ_pPush enter() const { return NTL::ZZ_pPush(context); }
  NTL::ZZ_pContext context;
};

template <class Poly>
Poly from_words(std::span<const long> words) {
  Poly a;
  for (long i = std::ssize(words); i-- > 0;) NTL::SetCoeff(a, i, words[i]);
  return a;
}

template <class Poly>
Words to_words(const Poly& a, long length) {
  Words words(length);
  for (long i = 0; i < length; ++i) words[i] = NTL::conv<long>(NTL::coeff(a, i));
  return words;
}

// trace(a * z^u) for u < m, where z is a root of f. They are the series of a * f' / f in 1 / X.
template <class Poly>
Words traces(const Poly& a, const Poly& f, long m) {
  const Poly numerator = NTL::reverse(a * NTL::diff(f) % f, NTL::deg(f) - 1);
  return to_words(NTL::MulTrunc(numerator, NTL::InvTrunc(NTL::reverse(f), m), m), m);
}

// F_s modulo p for each exponent s, given F_1 = `first`, by Berlekamp and Massey's algorithm.
std::vector<Words> factors_from(const zz_pX& first, long m, const Words& exponents) {
  const long degree = NTL::deg(first);
  const Words trace = traces(zz_pX(1), first, m);
  std::vector<Words> factors;
  NTL::vec_zz_p sequence(NTL::INIT_SIZE, 2 * degree);
  for (const long s : exponents) {
    for (long j = 0; j < 2 * degree; ++j) sequence[j] = trace[s * j % m];
    factors.push_back(to_words(NTL::MinPolySeq(sequence, degree), degree + 1));
  }
  return factors;
}

Words least_factor(const std::vector<Words>& factors, long p) {
  return std::ranges::min(factors, {}, [p](Words f) {
    for (long& c : f) c = (p - c) % p;
    std::ranges::reverse(f);
    return f;
  });
}

// The factorization modulo p, before it is lifted to t.
struct Splitting {
  long m;
  long p;
  Words exponents;
  std::vector<Words> factors;  // one for each exponent
  Words chosen;
  std::vector<Words> basis;  // the powers of the field's root
};

template <class Poly>
class SlotsOver final : public Slots {
 public:
  SlotsOver(const Splitting& split, long t)
      : scope_(t),
        m_(split.m),
        t_(t),
        degree_(std::ssize(split.chosen) - 1),
        k_(std::ssize(split.basis)),
        exponents_(split.exponents),
        chosen_(split.chosen) {
    [[maybe_unused]] const auto entered = scope_.enter();
    std::vector<Poly> factors;
    for (const Words& factor : split.factors) factors.push_back(lift(factor, split.p));
    tree_ = std::make_unique<CrtTree<Poly>>(std::move(factors));
    const Poly chosen = lift(split.chosen, split.p);
    for (const Words& power : split.basis) {
      traces_.push_back(traces(from_words<Poly>(power), chosen, m_));
    }
    NTL::build(phi_, tree_->product());
    cofactor_ = (1 - Poly(NTL::INIT_MONO, m_)) / tree_->product() % phi_ * inverse_of_m();
    if (k_ > 1) find_digits(split);
  }

  Words encode(std::span<const long> digits) const override {
    require_size(digits, std::ssize(exponents_) * k_);
    return interpolate(digits, [&](size_t term, long at) { return traces_[term % k_][at]; });
  }

  Words encode_sums(std::span<const long> weights, std::span<const long> exponents) const override {
    const long count = std::ssize(exponents_);
    require_size(weights, std::max(std::ssize(exponents) / count, 1L) * count);
    require_size(exponents, std::ssize(weights));
    for (const long exponent : exponents) require_within("an exponent", exponent, 0, m_ - 1);
    return interpolate(weights, [&](size_t term, long at) {
      return traces_[0][NTL::AddMod(exponents[term], at, m_)];
    });
  }

  Words factor() const override { return chosen_; }

  Words decode(std::span<const long> coefficients) const override {
    require_size(coefficients, NTL::deg(phi_));
    [[maybe_unused]] const auto entered = scope_.enter();
    const std::vector<Poly> residues = tree_->remainders(from_words<Poly>(coefficients));
    Words digits;
    for (size_t slot = 0; slot < residues.size(); ++slot) {
      if (k_ == 1) {
        digits.push_back(to_words(residues[slot], 1)[0]);
        continue;
      }
      const Words values = field_traces(to_words(residues[slot], degree_), exponents_[slot]);
      for (const Words& row : digit_matrix_)
        digits.push_back(dot(row, [&](long i) { return values[i]; }));
    }
    return digits;
  }

 private:
  static void require_size(std::span<const long> values, long size) {
    require_within("the number of values", std::ssize(values), size, size);
  }
  long reduce(long c) const { return c >= 0 && c < t_ ? c : ((c % t_) + t_) % t_; }
  long inverse_of_m() const { return NTL::conv<long>(NTL::InvMod(NTL::ZZ(m_ % t_), NTL::ZZ(t_))); }

  // The sum of a[i] * b(i) modulo t.
  template <class Other>
  long dot(const Words& a, Other b) const {
    Wide sum = 0;
    for (long i = 0; i < std::ssize(a); ++i) {
      sum += static_cast<Wide>(a[i]) * b(i);
      if (i % 128 == 127) sum %= t_;
    }
    return static_cast<long>(sum % t_);
  }

  // Encodes slots that are sums of weight * element, where trace(term, u) is Tr(element * z^u).
  template <class Trace>
  Words interpolate(std::span<const long> weights, Trace trace) const {
    [[maybe_unused]] const auto entered = scope_.enter();
    std::vector<Poly> numerators(exponents_.size());
    Words series(degree_);
    Words value(weights.size() / exponents_.size());
    for (size_t slot = 0; slot < exponents_.size(); ++slot) {
      const size_t first = slot * value.size();
      std::ranges::transform(weights.subspan(first, value.size()), value.begin(),
                             [&](long c) { return reduce(c); });
      for (long j = 0, at = 0; j < degree_; ++j, at = NTL::SubMod(at, exponents_[slot], m_)) {
        series[j] = dot(value, [&](long i) { return trace(first + i, at); });
      }
      NTL::MulTrunc(numerators[slot], from_words<Poly>(series), tree_->leaves()[slot], degree_);
    }
    const Poly sum = tree_->add_fractions(std::move(numerators));
    return to_words(NTL::MulMod(sum, cofactor_, phi_), NTL::deg(phi_));
  }

  // Newton's step for a divisor f of X^m - 1, whose cofactor is m / (X * f') modulo f.
  Poly lift(const Words& factor, long p) const {
    Poly f = from_words<Poly>(factor);
    const auto wanted = static_cast<Wide>(t_);
    for (auto known = static_cast<Wide>(p); known < wanted; known *= known) {
      const typename Poly::modulus_type modulus(f);
      f += (NTL::PowerXMod(m_, modulus) - 1) * (NTL::diff(f) << 1) % modulus * inverse_of_m();
    }
    return f;
  }

  // trace(z^offset * basis[i] * a(z^s)) for each i.
  Words field_traces(const Words& a, long s) const {
    Words positions;
    for (long at = offset_; positions.size() < a.size(); at = NTL::AddMod(at, s, m_)) {
      positions.push_back(at);
    }
    Words values;
    for (const Words& trace : traces_)
      values.push_back(dot(a, [&](long j) { return trace[positions[j]]; }));
    return values;
  }

  // Those traces determine a field element, unless they are 0 on the whole field.
  void find_digits(const Splitting& split) {
    while (std::ranges::all_of(traces_, [&](const Words& trace) { return trace[offset_] == 0; })) {
      ++offset_;
    }
    const NTL::zz_pPush modulus(split.p);
    NTL::mat_zz_p gram(NTL::INIT_SIZE, k_, k_);
    for (long j = 0; j < k_; ++j) {
      const Words values = field_traces(split.basis[j], 1);
      for (long i = 0; i < k_; ++i) gram[i][j] = values[i];
    }
    const NTL::mat_zz_p inverse = NTL::inv(gram);
    for (long i = 0; i < k_; ++i)
      digit_matrix_.push_back(to_words(NTL::conv<zz_pX>(inverse[i]), k_));
  }

  Scope<Poly> scope_;
  long m_;
  long t_;
  long degree_;
  long k_;
  Words exponents_;
  Words chosen_;
  std::unique_ptr<const CrtTree<Poly>> tree_;
  std::vector<Words> traces_;  // for each element of the basis
  Poly::modulus_type phi_;
  Poly cofactor_;  // (1 - X^m) / (m * Phi_m)
  long offset_ = 0;
  std::vector<Words> digit_matrix_;
};

// The degree of the slots, if the exponents times the powers of p are each unit once.
long check_exponents(long m, long p, const Words& exponents) {
  long degree = 1;
  for (long power = p % m; power != 1; power = NTL::MulMod(power, p % m, m)) ++degree;
  bool valid = std::ssize(exponents) * degree == CyclotomicRing(m).degree();
  std::vector<bool> seen(m);
  for (long s : exponents) {
    valid = valid && s > 0 && s < m && std::gcd(s, m) == 1 && !seen[s];
    for (long i = 0; valid && i < degree; ++i, s = NTL::MulMod(s, p % m, m)) seen[s] = true;
  }
  if (!valid) throw std::invalid_argument("the exponents are not one for each slot");
  return degree;
}

}  // namespace

std::unique_ptr<Slots> make_slots(long m, long p, long t, const Words& exponents,
                                  const Words& field) {
  require_within("m", m, 3, kMaxIndex);
  require_within("t", t, 2, 1L << 60);
  if (!is_irreducible(p, field)) throw std::invalid_argument("the polynomial is reducible");
  long rest = t;
  while (rest % p == 0) rest /= p;
  if (rest != 1 || m % p == 0) throw std::invalid_argument("t is no power of a p coprime to m");
  const long degree = check_exponents(m, p, exponents);
  const long k = std::ssize(field) - 1;
  if (degree % k != 0 || (k > 1 && t != p)) throw std::invalid_argument("the field does not fit");

  const NTL::zz_pPush modulus(p);
  Splitting split{m, p, exponents, {}, {}, {{1}}};
  split.chosen = least_factor(factors_from(cyclotomic_factor(m, degree), m, exponents), p);
  const zz_pX chosen = to_polynomial(split.chosen);
  split.factors = factors_from(chosen, m, exponents);
  if (k > 1) {
    const zz_pX root = least_root(to_polynomial(field), chosen, m);
    for (zz_pX power = root; std::ssize(split.basis) < k; power = power * root % chosen) {
      split.basis.push_back(to_words(power, degree));
    }
  }
  if (t == 2) return std::make_unique<SlotsOver<NTL::GF2X>>(split, t);
  if (t < NTL_SP_BOUND) return std::make_unique<SlotsOver<zz_pX>>(split, t);
  return std::make_unique<SlotsOver<NTL::ZZ_pX>>(split, t);
}

}  // namespace cyclotome::ntl
