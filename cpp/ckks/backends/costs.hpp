#pragma once

#include <limits>

#include "ckks/noise/map_plan.hpp"
#include "ckks/noise/sum_plan.hpp"

namespace cyclotome::ckks {

// The evaluator's backend that computes nothing. Its values are states, its steps are those of
// Residues and add up their cost, and its guard only records how close a result comes to failing.
// Copies share that record, so they are all for one thread.
class Costs {
 public:
  using Value = State;
  using Operands = std::span<const State* const>;

  struct Record {
    u64 cost = 0;
    double min_budget = std::numeric_limits<double>::infinity();
    double min_room = std::numeric_limits<double>::infinity();
  };

  explicit Costs(const Parameters& parameters)
      : model_(std::make_shared<const NoiseModel>(parameters)),
        switches_(parameters, parameters.keys[0]) {}

  // As in Context.
  Costs unguarded() const;
  const Record& record() const { return *record_; }

  const NoiseModel& model() const { return *model_; }
  bool is_guarded() const { return is_guarded_; }
  static bool has_evaluation_keys() { return true; }
  const State& state_of(const State* x) const;
  State guard(const State& result, const char* operation) const;
  static bool is_trivial(const State& /*x*/) { return false; }
  static State with_state(const State& /*x*/, const State& state) { return state; }

  // It is the client's work, and is not counted.
  static State encrypt(const Plaintext& /*message*/, const State& result) { return result; }
  State add_zero(const State& x, size_t flood_width, const State& result) const;
  State add_plain(const State& x, const Plaintext& plaintext, bool subtract,
                  const State& result) const;
  State add_scalar(const State& x, Scalar scalar, const State& result) const;
  State sum(Operands xs, std::span<const Scalar> scalars, const SumPlan& plan) const;
  std::vector<State> matrix_product(Operands xs, std::span<const double> matrix, DoubleDouble scale,
                                    std::span<const State> results, const Tick& tick) const;
  State plain_sum(Operands xs, std::span<const Plaintext* const> plaintexts,
                  const State& result) const;
  State products(Operands a, Operands b, const State& result, const Tick& tick) const;
  State round(const State& x, const State& result) const;
  std::vector<State> automorphisms(const State& x, std::span<const u64> exponents,
                                   const State& result, const Tick& tick) const;
  std::vector<State> linear_maps(Operands xs, const LinearMaps& maps,
                                 std::span<const State> results, const Tick& tick) const;

 private:
  size_t rows(const State& x) const { return model_->primes(x).count(); }
  Work switch_work(size_t stage) const;
  void count(const Work& work, size_t times = 1) const;
  // A relinearization at an odd stage, and the rescaling that shares its rounding.
  void count_relinearization(size_t stage, const State& result) const;

  std::shared_ptr<const NoiseModel> model_;
  SwitchCosts switches_;
  std::shared_ptr<Record> record_ = std::make_shared<Record>();
  bool is_guarded_ = true;
};

}  // namespace cyclotome::ckks
