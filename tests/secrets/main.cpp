#include "checks.hpp"

int main() {
  const bool exact = cyclotome::testing::exact_schemes_pass();
  return cyclotome::testing::ckks_passes() && exact ? 0 : 1;
}
