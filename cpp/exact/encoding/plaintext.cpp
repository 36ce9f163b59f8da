#include "exact/encoding/plaintext.hpp"

#include "base/errors.hpp"
#include "ring/short_row.hpp"

namespace cyclotome::exact {

Row Plaintext::centred(const SharedRow& coefficients, u64 scale) const {
  Row row(coefficients->size());
  RowSum sum(t_, row.size());
  sum.add({coefficients, t(), scale});
  sum.write(row.data());
  const Modulus t = t_;  // a copy, which the row cannot alias
  for (u64& word : row.words()) word = static_cast<u64>(t.centre(word));
  return row;
}

std::unique_ptr<Plaintext> Plaintext::as_constant(bool caches) const {
  auto constant = std::make_unique<Plaintext>(ring_, Row(), t_, true);
  constant->coefficients_ = shorten(coefficients_, ring_->shape());
  constant->caches_ = caches;
  return constant;
}

Lift Plaintext::lift(u64 scale) const {
  require(coefficients_->size() == n(), "a circuit's constant is only an operand");
  return {centred(coefficients_, scale), t()};
}

size_t Plaintext::rows_held() const {
  return (coefficients_->size() + rows_.words() + n() - 1) / n();
}

RowAt Plaintext::multiplier(u64 scale, const Base& base) const {
  const auto evaluate = [&] {
    return evaluations({centred(shorten(coefficients_, ring_->shape()), scale), t()});
  };
  return caches_ ? rows_.get(scale, base, evaluate) : evaluate();
}

Poly Plaintext::poly(u64 scale, const Base& base) const {
  return from_short_rows(base, multiplier(scale, base));
}

double Plaintext::norm(u64 scale, const NoiseModel& model) const {
  if (worst_case_norm_) return model.worst_norm(t());
  const std::pair key(scale, model.parameters().options.noise.norm);
  if (const std::optional<double> known = norms_.find(key)) return *known;
  return norms_.store(key,
                      model.norm().of_plaintext(*ring_, centred(coefficients_, scale).integers()));
}

}  // namespace cyclotome::exact
