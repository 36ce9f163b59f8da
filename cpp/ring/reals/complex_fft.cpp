#include "ring/reals/complex_fft.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <numbers>

#include "arith/nearest_rounding.hpp"
#include "arith/primes.hpp"
#include "base/errors.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome {
namespace {

struct UnitRoot {
  DoubleDouble cosine;
  DoubleDouble sine;

  friend UnitRoot operator*(const UnitRoot& a, const UnitRoot& b) {
    return {(a.cosine * b.cosine) - (a.sine * b.sine), (a.cosine * b.sine) + (a.sine * b.cosine)};
  }
};

// exp(i * pi * fraction) for a fraction in [0, 1), within 28 * 2^-106. It is a number of quarter
// turns, and a Taylor series in the remaining angle of at most pi/4.
UnitRoot unit_root(double fraction) {
  constexpr DoubleDouble kPi{std::numbers::pi, 0x1.1a62633145c07p-53};
  constexpr int kLastPower = 28;
  const auto quarters = static_cast<int>(nearest_integer(2 * fraction));
  const DoubleDouble angle = kPi * (fraction - (0.5 * quarters));
  const DoubleDouble square = angle * angle;
  UnitRoot root{1, 1};
  for (int k = kLastPower; k > 0; k -= 2) {
    root.cosine = 1 - (root.cosine * square / (k * (k - 1)));
    root.sine = 1 - (root.sine * square / (k * (k + 1)));
  }
  root.sine = root.sine * angle;
  for (int turn = 0; turn < quarters; ++turn) root = {-root.sine, root.cosine};
  return root;
}

// exp(i * pi * k / count) for every k below count, as products from two short tables.
class UnitRoots {
 public:
  explicit UnitRoots(size_t count) : step_(size_t{1} << (std::countr_zero(count) / 2)) {
    const auto root = [&](size_t k) {
      return unit_root(static_cast<double>(k) / static_cast<double>(count));
    };
    for (size_t k = 0; k < step_; ++k) fine_.push_back(root(k));
    for (size_t k = 0; k < count; k += step_) coarse_.push_back(root(k));
  }

  UnitRoot operator[](size_t k) const { return coarse_[k / step_] * fine_[k % step_]; }

 private:
  size_t step_;
  std::vector<UnitRoot> fine_;
  std::vector<UnitRoot> coarse_;
};

}  // namespace

// No lock is taken, so a fork cannot leave one held. Threads that race build equal tables.
const ComplexFft& ComplexFft::of_size(size_t size) {
  constinit static std::array<std::atomic<const ComplexFft*>,
                              std::bit_width(kernels::kMaxTransformSize)>
      by_log_size{};
  require(std::has_single_bit(size) && size <= kernels::kMaxTransformSize,
          "an FFT's size is a power of two up to 2^17");
  std::atomic<const ComplexFft*>& kept = by_log_size[std::countr_zero(size)];
  const ComplexFft* known = kept.load();
  if (known != nullptr) return *known;
  const RoundingToNearest rounding;
  std::unique_ptr<const ComplexFft> built(new ComplexFft(size));
  return kept.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
}

// A layer with B blocks splits X^(N/B) - w^2 into X^(N/2B) - w and X^(N/2B) + w. In block b,
// w = exp(i * pi * (4 * bitreverse(b) + 1) / 4B). So position p ends as the value at
// z^(4 * bitreverse(p) + 1).
ComplexFft::ComplexFft(size_t size) : size_(size), twiddles_(2 * size), slot_positions_(size) {
  const UnitRoots roots(2 * size);
  for (size_t blocks = 1; blocks < size; blocks *= 2) {
    for (u32 block = 0; block < blocks; ++block) {
      const size_t odd = (4 * size_t{reverse_bits(block, std::countr_zero(blocks))}) + 1;
      const UnitRoot w = roots[odd * (size / (2 * blocks))];
      twiddles_.set(blocks + block, w.cosine);
      twiddles_.set(size + blocks + block, w.sine);
    }
  }
  size_t power = 1;
  for (u32& position : slot_positions_) {
    position = reverse_bits(static_cast<u32>(power / 4), std::countr_zero(size));
    power = 5 * power % (4 * size);
  }
}

void ComplexFft::transform(const kernels::ComplexRows<double>& values, bool inverse) const {
  const kernels::Table& table = kernels::select(0, size_);
  const auto& [cosines, sines, low_cosines, low_sines] = twiddle_rows_;
  for (size_t step = 1; step < size_; step *= 2) {
    const size_t blocks = inverse ? size_ / (2 * step) : step;
    table.complex_layer(
        {values,
         {cosines + blocks, sines + blocks, low_cosines + blocks, low_sines + blocks},
         blocks,
         size_ / (2 * blocks),
         inverse});
  }
}

}  // namespace cyclotome
