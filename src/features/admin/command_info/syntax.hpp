// Reads a row's `syntax` into the tree of arguments that COMMAND DOCS gives. The notation is a manual's:
//
//   KEYWORD  value  [optional]  <one | other>  ONE|OTHER  value [value ...]  [repeated group] ...
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rk {

struct Argument {
  enum class Kind { kValue, kKeyword, kChoice, kSequence };

  bool operator==(const Argument&) const = default;

  Kind kind;
  std::string name;
  std::string keyword;  // Stands before the argument; for kKeyword, it is all there is.
  bool optional = false;
  bool repeats = false;
  bool keyword_repeats = false;
  std::vector<Argument> parts;
};

std::vector<Argument> parse_syntax(std::string_view syntax);

}  // namespace rk
