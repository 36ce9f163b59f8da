#include "ckks/noise/guard.hpp"

#include "base/errors.hpp"

namespace cyclotome::ckks {
namespace {

std::string whole_bits(double bits) { return text(static_cast<i64>(std::floor(bits)) + 1); }

// What to do about a shortfall of so many bits. `by_hand` is the advice for primes that were given.
std::string remedy(const Options& options, double bits, const char* by_hand) {
  if (options.moduli.q_bits)
    return text(by_hand, ", or let cy.Params.ckks(depth) choose the primes.");
  if (options.chain && !options.bootstrap)
    return "These parameters were fitted to one function: plan or compile this one.";
  return text("Raise spare_bits from ", options.spare_bits, " by at least ", whole_bits(bits),
              ", narrow the inputs' ranges, or let cy.compile choose the parameters.");
}

const char* more_levels(const Options& options) {
  if (options.moduli.q_bits) return "Give q_bits more primes.";
  return options.bootstrap ? "Call bootstrap() on its operands first, or raise depth."
                           : "Raise depth, or use cy.compile.";
}

}  // namespace

State checked(const NoiseModel& model, const State& x, const char* operation) {
  const State result = model.completed(x);
  const Options& options = model.parameters().options;
  if (!options.guard) return result;
  if (const double budget = model.budget(result); !(budget >= 0)) {
    throw NoiseBudgetError(text("This ", operation, " could be off by ", brief(result.error_bound),
                                ", and the tolerance is ", brief(options.tolerance), ". ",
                                remedy(options, -budget, "Raise the tolerance or q_bits")));
  }
  if (const double room = model.room(result); !(room > 0)) {
    const double largest = result.magnitude + result.error;
    throw NoiseBudgetError(
        text("This ", operation, " could overflow: its values could reach ", brief(largest),
             ", and its level holds them up to ", brief(largest * std::exp2(room)), ". ",
             remedy(options, -room, "Give q_bits a larger first prime or one more")));
  }
  return result;
}

void check_level(const NoiseModel& model, size_t stage, size_t last_level, const char* operation) {
  if ((stage + 1) / 2 <= last_level) return;
  const Parameters& parameters = model.parameters();
  throw NoiseBudgetError(text(
      "This ", operation, " has no level left: the parameters have depth=", parameters.depth,
      ", and each product takes one, unless it is by an int. ", more_levels(parameters.options)));
}

void check_products(const NoiseModel& model, size_t stage) {
  if (model.level(stage).has_products) return;
  throw NoiseBudgetError(
      "This product has no level: the parameters were fitted to one function, which multiplies no "
      "ciphertexts at this point. Plan or compile a function that does.");
}

}  // namespace cyclotome::ckks
