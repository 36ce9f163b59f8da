// The engine's errors. Each has a Python class of the same name.
#pragma once

#include <iomanip>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace cyclotome {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
template <class Tag>
struct ErrorOf : Error {
  using Error::Error;
};
using ParameterError = ErrorOf<struct ParameterTag>;
using EncodingError = ErrorOf<struct EncodingTag>;
using NoiseBudgetError = ErrorOf<struct NoiseBudgetTag>;
using FormatError = ErrorOf<struct FormatTag>;
using MissingKeyError = ErrorOf<struct MissingKeyTag>;
using KeyMismatchError = ErrorOf<struct KeyMismatchTag>;

// Joins the pieces of a message, with one decimal for reals.
template <class... Pieces>
std::string text(const Pieces&... pieces) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << std::fixed << std::setprecision(1);
  (out << ... << pieces);
  return out.str();
}

// A real of any size, in three significant digits.
inline std::string brief(double value) {
  return text(std::defaultfloat, std::setprecision(3), value);
}

// A precondition that release builds check too.
inline void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

}  // namespace cyclotome
