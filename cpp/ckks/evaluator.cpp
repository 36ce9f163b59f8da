#include "ckks/evaluator.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/errors.hpp"
#include "ckks/noise/guard.hpp"

namespace cyclotome::ckks {
namespace {

void check_finite(Scalar scalar) {
  if (std::isfinite(scalar.real()) && std::isfinite(scalar.imag())) return;
  throw EncodingError("A plain operand is NaN or infinite. Give finite numbers.");
}

}  // namespace

template <class Backend>
const State& BasicEvaluator<Backend>::state_of(const Value* x) const {
  require(x != nullptr, "an operand is a ciphertext");
  return backend_.state_of(x);
}

template <class Backend>
size_t BasicEvaluator<Backend>::last_level() const {
  const Parameters& parameters = model().parameters();
  return backend_.is_guarded() ? parameters.depth : parameters.levels.size() - 1;
}

template <class Backend>
State BasicEvaluator<Backend>::admit(const State& result, const char* operation) const {
  return backend_.is_guarded() ? backend_.guard(result, operation) : model().completed(result);
}

template <class Backend>
size_t BasicEvaluator<Backend>::lowest_stage(Operands xs) const {
  require(!xs.empty(), "a sum needs terms");
  size_t stage = 0;
  for (const Value* x : xs) stage = std::max(stage, state_of(x).stage);
  return stage;
}

template <class Backend>
size_t BasicEvaluator<Backend>::product_stage(Operands xs, size_t last_level,
                                              const char* operation) const {
  const size_t lowest = lowest_stage(xs);
  const size_t stage = lowest + (lowest % 2);
  check_level(model(), stage + 1, last_level, operation);
  return stage;
}

template <class Backend>
auto BasicEvaluator<Backend>::rounded(const Value& x, size_t stage) const -> Value {
  return backend_.round(x, model().completed(model().round_to(state_of(&x), stage)));
}

template <class Backend>
auto BasicEvaluator<Backend>::in_two_parts(const Value& x) const -> Value {
  const State& state = state_of(&x);
  return state.parts == 2 ? x : rounded(x, state.stage);
}

template <class Backend>
auto BasicEvaluator<Backend>::moved_to(const Value& x, size_t stage) const -> Value {
  const State& state = state_of(&x);
  if (stage == state.stage + 1 && !state.is_rescaled()) return rounded(x, stage);
  const std::array one = {Scalar(1)};
  auto [terms, plan] = prepare_sum(std::array{&x}, one, stage);
  plan.result = model().completed(plan.result);
  return backend_.sum(terms.values, one, plan);
}

// An operand that comes twice is moved once.
template <class Backend>
auto BasicEvaluator<Backend>::align(Operands xs, size_t stage) const -> Aligned {
  Aligned aligned;
  std::map<const Value*, const Value*> done;
  for (const Value* x : xs) {
    const auto [place, is_new] = done.emplace(x, x);
    if (is_new && state_of(x).stage != stage)
      place->second = &aligned.moved.emplace_back(moved_to(*x, stage));
    aligned.values.push_back(place->second);
    aligned.states.push_back(state_of(place->second));
  }
  return aligned;
}

// Rounding a third part would add far more noise, so a term that moves is relinearized first.
template <class Backend>
auto BasicEvaluator<Backend>::prepare_sum(Operands xs, std::span<const Scalar> scalars,
                                          size_t stage) const -> std::pair<Aligned, SumPlan> {
  Aligned terms;
  for (const Value* x : xs) {
    const bool stays = state_of(x).parts == 2 || state_of(x).stage == stage;
    terms.values.push_back(stays ? x : &terms.moved.emplace_back(in_two_parts(*x)));
    terms.states.push_back(state_of(terms.values.back()));
  }
  SumPlan plan = plan_sum(model(), terms.states, scalars, stage);
  return {std::move(terms), std::move(plan)};
}

template <class Backend>
auto BasicEvaluator<Backend>::prepare_products(Operands a, Operands b) const
    -> std::pair<Aligned, State> {
  require(a.size() == b.size(), "an inner product takes pairs");
  std::vector both(a.begin(), a.end());
  both.insert(both.end(), b.begin(), b.end());
  const size_t stage = product_stage(both, last_level(), "product");
  check_products(model(), stage);
  Aligned factors = align(both, stage);
  State sum{stage + 1, 3, true, 0, 0};
  for (size_t i = 0; i < a.size(); ++i) {
    sum = NoiseModel::add(sum, NoiseModel::tensor(factors.states[i], factors.states[a.size() + i]));
  }
  return {std::move(factors), sum};
}

template <class Backend>
auto BasicEvaluator<Backend>::encrypt(const Plaintext& message) const -> Value {
  check_fits(message, model().parameters());
  return backend_.encrypt(
      message, admit(model().fresh_public(message.magnitude(), message.is_real()), "encryption"));
}

template <class Backend>
auto BasicEvaluator<Backend>::with_worst_case_bound(const Value& fresh) const -> Value {
  const State& x = state_of(&fresh);
  const double error = std::max({x.error, model().fresh_public(x.magnitude, x.is_real).error,
                                 model().fresh_secret(x.magnitude, x.is_real).error});
  return with_bounds(fresh, x.magnitude, error, x.is_real);
}

template <class Backend>
auto BasicEvaluator<Backend>::with_bounds(const Value& x, double magnitude, double error,
                                          bool is_real) const -> Value {
  require(magnitude >= 0 && error >= 0, "a bound is a number from 0");
  State state = state_of(&x);
  state.is_real = is_real;
  state.magnitude = std::min(magnitude, kMaxBound);
  state.error = std::min(error, kMaxBound);
  return Backend::with_state(x, admit(state, "result"));
}

template <class Backend>
auto BasicEvaluator<Backend>::add(const Value& a, const Value& b, bool subtract) const -> Value {
  const std::array terms = {&a, &b};
  return sum_at(terms, std::array<Scalar, 2>{1, subtract ? -1 : 1}, lowest_stage(terms),
                subtract ? "difference" : "sum");
}

template <class Backend>
auto BasicEvaluator<Backend>::add_plain(const Value& x, const Plaintext& plaintext,
                                        bool subtract) const -> Value {
  const State& state = state_of(&x);
  const State sum =
      NoiseModel::add_plain(state, model().encoded(plaintext, model().scale(state.stage)));
  return backend_.add_plain(x, plaintext, subtract, admit(sum, subtract ? "difference" : "sum"));
}

template <class Backend>
auto BasicEvaluator<Backend>::add_scalar(const Value& x, Scalar scalar) const -> Value {
  check_finite(scalar);
  const State& state = state_of(&x);
  const State sum =
      NoiseModel::add_plain(state, NoiseModel::encoded(scalar, model().scale(state.stage)));
  return backend_.add_scalar(x, scalar, admit(sum, "sum"));
}

template <class Backend>
auto BasicEvaluator<Backend>::sum_at(Operands xs, std::span<const Scalar> scalars, size_t stage,
                                     const char* operation) const -> Value {
  auto [terms, plan] = prepare_sum(xs, scalars, stage);
  plan.result = admit(plan.result, operation);
  return backend_.sum(terms.values, scalars, plan);
}

template <class Backend>
auto BasicEvaluator<Backend>::weighted_sum(Operands xs, std::span<const Scalar> scalars) const
    -> Value {
  require(xs.size() == scalars.size(), "a weighted sum takes pairs");
  const char* const operation = xs.size() == 1 ? "product" : "sum";
  const size_t lowest = lowest_stage(xs);
  size_t stage = lowest;
  for (size_t i = 0; i < xs.size(); ++i) {
    check_finite(scalars[i]);
    stage = std::max(stage, stage_after_scalars(state_of(xs[i]), is_whole(scalars[i])));
  }
  if (stage > lowest) check_level(model(), stage, last_level(), "product");
  return sum_at(xs, scalars, stage, operation);
}

template <class Backend>
auto BasicEvaluator<Backend>::weighted_sums(Operands xs, std::span<const double> matrix,
                                            const Tick& tick) const -> std::vector<Value> {
  require(!xs.empty() && !matrix.empty() && matrix.size() % xs.size() == 0,
          "a matrix has a column for each term");
  std::ranges::for_each(matrix, check_finite);
  const bool are_whole = std::ranges::all_of(matrix, is_whole);
  const size_t from =
      are_whole ? lowest_stage(xs) : product_stage(xs, last_level(), "matrix product");
  const size_t to = are_whole ? from : from + 1;
  const DoubleDouble scale = are_whole ? 1 : model().level(from).plain_scale;

  // The kernels take terms with equally many parts.
  Aligned terms = align(xs, from);
  if (std::ranges::count(terms.states, terms.states[0].parts, &State::parts) < std::ssize(xs)) {
    for (size_t i = 0; i < xs.size(); ++i) {
      terms.values[i] = &terms.moved.emplace_back(in_two_parts(*terms.values[i]));
      terms.states[i] = state_of(terms.values[i]);
    }
  }

  std::vector<State> sums;
  for (auto weight = matrix.begin(); weight != matrix.end();) {
    State sum{to, 2, true, 0, 0};
    for (const State& x : terms.states) {
      sum = NoiseModel::add(
          sum, NoiseModel::multiply_plain(x, NoiseModel::factor(*weight++, scale), to));
    }
    sums.push_back(admit(sum, "matrix product"));
  }
  return backend_.matrix_product(terms.values, matrix, scale, sums, tick);
}

template <class Backend>
auto BasicEvaluator<Backend>::plain_products(Operands xs,
                                             std::span<const Plaintext* const> plaintexts,
                                             size_t last_level) const -> Value {
  require(xs.size() == plaintexts.size(), "a weighted sum takes pairs");
  const size_t stage = product_stage(xs, last_level, "product");
  const Aligned terms = align(xs, stage);
  State sum{stage + 1, 2, true, 0, 0};
  for (size_t i = 0; i < xs.size(); ++i) {
    require(plaintexts[i] != nullptr, "a weighted sum takes plaintexts");
    const PlainBounds factor = model().factor(*plaintexts[i], model().level(stage).plain_scale);
    sum = NoiseModel::add(sum, NoiseModel::multiply_plain(terms.states[i], factor, stage + 1));
  }
  return backend_.plain_sum(terms.values, plaintexts, admit(sum, "product"));
}

template <class Backend>
auto BasicEvaluator<Backend>::plain_sum(Operands xs,
                                        std::span<const Plaintext* const> plaintexts) const
    -> Value {
  return plain_products(xs, plaintexts, last_level());
}

template <class Backend>
auto BasicEvaluator<Backend>::mask(const Value& x, const Plaintext& plaintext) const -> Value {
  return rescale(plain_products(std::array{&x}, std::array{&plaintext},
                                model().parameters().levels.size() - 1));
}

template <class Backend>
auto BasicEvaluator<Backend>::tensor(Operands a, Operands b) const -> Value {
  const auto [factors, product] = prepare_products(a, b);
  const Operands both = factors.values;
  return backend_.products(both.first(a.size()), both.last(a.size()), admit(product, "product"),
                           {});
}

template <class Backend>
auto BasicEvaluator<Backend>::inner_product(Operands a, Operands b, const Tick& tick) const
    -> Value {
  const auto [factors, product] = prepare_products(a, b);
  const State result = admit(model().round_to(product, product.stage + 1), "product");
  const Operands both = factors.values;
  return backend_.products(both.first(a.size()), both.last(a.size()), result, tick);
}

template <class Backend>
auto BasicEvaluator<Backend>::relinearize(const Value& x) const -> Value {
  const State& state = state_of(&x);
  if (state.parts == 2) return x;
  return backend_.round(x, admit(model().round_to(state, state.stage), "relinearization"));
}

template <class Backend>
auto BasicEvaluator<Backend>::rescale(const Value& x) const -> Value {
  const State& state = state_of(&x);
  if (state.is_rescaled()) return x;
  return backend_.round(x, admit(model().round_to(state, state.stage + 1), "product"));
}

template <class Backend>
auto BasicEvaluator<Backend>::drop_to_level(const Value& x, size_t level) const -> Value {
  const State& state = state_of(&x);
  if (level <= state.level()) return x;
  if (level == state.level() + 1 && !state.is_rescaled()) return rescale(x);
  check_level(model(), 2 * std::min(level, last_level() + 1), last_level(), "modulus switch");
  return sum_at(std::array{&x}, std::array{Scalar(1)}, 2 * level, "modulus switch");
}

template <class Backend>
auto BasicEvaluator<Backend>::automorphisms(const Value& x, std::span<const u64> exponents,
                                            const Tick& tick) const -> std::vector<Value> {
  const Value operand = in_two_parts(x);
  const State image = admit(model().automorphism(state_of(&operand)), "rotation");
  return backend_.automorphisms(operand, exponents, image, tick);
}

template <class Backend>
auto BasicEvaluator<Backend>::linear_maps(Operands inputs, const LinearMaps& maps,
                                          const Tick& tick) const -> std::vector<Value> {
  const Aligned xs = align(inputs, product_stage(inputs, last_level(), "linear map"));
  std::vector<State> results = plan_maps(model(), xs.states, maps);
  for (State& result : results) result = admit(result, "linear map");
  return backend_.linear_maps(xs.values, maps, results, tick);
}

// It leaves room for the encryption of zero that storing may add.
template <class Backend>
auto BasicEvaluator<Backend>::compact(const Value& given) const -> Value {
  Value x = hide_trivial(given);
  if (state_of(&x).parts == 3 && !backend_.has_evaluation_keys()) return x;
  x = in_two_parts(x);
  const std::array states = {state_of(&x)};
  for (size_t stage = model().stage_count() - 1; stage > states[0].stage; stage -= 2) {
    const State lower = plan_sum(model(), states, std::array{Scalar(1)}, stage).result;
    if (model().is_safe(model().rerandomize(lower, 0))) return moved_to(x, stage);
  }
  return Backend::with_state(x, admit(states[0], "relinearization"));
}

template <class Backend>
auto BasicEvaluator<Backend>::rerandomize(const Value& x, size_t flood_bits) const -> Value {
  const Value operand = in_two_parts(x);
  const size_t width = model().flood_width(state_of(&operand), flood_bits);
  const State state = admit(model().rerandomize(state_of(&operand), width), "rerandomization");
  // The exact bounds after a flood would show those before it.
  return backend_.add_zero(operand, width,
                           width == 0 ? state : model().completed(model().coarsen(state)));
}

template <class Backend>
auto BasicEvaluator<Backend>::hide_trivial(const Value& x) const -> Value {
  State state = state_of(&x);
  if (!Backend::is_trivial(x)) return x;
  state.parts = 2;
  return backend_.add_zero(x, 0, admit(model().rerandomize(state, 0), "rerandomization"));
}

// A third part is a multiple of the operands too, and an encryption of zero would not mask it.
template <class Backend>
auto BasicEvaluator<Backend>::hide_operands(const Value& x) const -> Value {
  const Value hidden = Backend::is_trivial(x) ? hide_trivial(x) : rerandomize(x, 0);
  return Backend::with_state(hidden, model().completed(model().coarsen(state_of(&hidden))));
}

template class BasicEvaluator<Residues>;
template class BasicEvaluator<Costs>;

}  // namespace cyclotome::ckks
