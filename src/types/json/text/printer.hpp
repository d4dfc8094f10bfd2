// Prints values as JSON text, exactly as Redis does.
#pragma once

#include <string>
#include <string_view>

#include "types/json/value.hpp"

namespace rk::json {

// The compact text, as JSON.GET gives it.
void append_json(std::string& out, Value value);
std::string to_json(Value value);
// The same for any part of a packed form that names no node and does not end inside a float.
void append_printed(std::string& out, std::string_view packed);

// What JSON.GET puts between tokens.
struct Style {
  bool is_compact() const { return indent.empty() && newline.empty() && space.empty(); }

  std::string_view indent;
  std::string_view newline;
  std::string_view space;
};

// Writes one text, which may be an array or object made up of values from here and there. Once the text is
// longer than `most_bytes` it stops, and what it has written is of no use.
class Printer {
 public:
  Printer(std::string& out, const Style& style, size_t most_bytes)
      : out_(out), style_(style), most_bytes_(most_bytes) {}

  bool is_full() const { return out_.size() > most_bytes_; }

  void value(Value value);
  void open(char bracket);
  // Before each element, or with its quoted name before each member.
  void begin_item(std::string_view name = "");
  void close(char bracket);

 private:
  void lay_out(std::string_view packed);
  void end_name();
  void break_line();
  void put(std::string_view part);

  std::string& out_;
  Style style_;
  size_t most_bytes_;
  size_t depth_ = 0;
  bool just_opened_ = false;
};

}  // namespace rk::json
