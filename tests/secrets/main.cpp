#include "checks.hpp"

int main() {
  using namespace cyclotome::testing;
  bool passed = exact_schemes_pass();
  passed &= ckks_passes();
  passed &= several_parties_pass();
  return passed ? 0 : 1;
}
