// The functions on texts. They count bytes, and know the letter case of ASCII only.
#include <algorithm>
#include <bitset>
#include <cmath>
#include <cstring>

#include "features/search/expression/functions.hpp"
#include "redkite/base/text.hpp"

namespace rk::search::expression {
namespace {

constexpr Error kSubstrNeedsText{"SEARCH_PARSE_ARGS Invalid type for substr. Expected string"};
constexpr Error kFormatEndsEarly{"SEARCH_PARSE_ARGS Bad format string!"};
constexpr Error kUnknownSpecifier{"SEARCH_PARSE_ARGS Unknown format specifier passed"};
constexpr Error kTooFewToFormat{"SEARCH_PARSE_ARGS Not enough arguments for format"};

template <char (*kChange)(char)>
Result<Value> change_case(const Arguments& arguments) {
  if (!arguments.values[0].is_text()) return Value::null();
  const std::string_view text = arguments.values[0].text();
  char* changed = arguments.workspace.arena.allocate<char>(text.size()).data();
  std::transform(text.begin(), text.end(), changed, kChange);
  return Value::of({changed, text.size()});
}

Result<Value> length(const Arguments& arguments) {
  return Value::of(static_cast<double>(RK_TRY(arguments.text(0)).size()));
}

Result<Value> startswith(const Arguments& arguments) {
  const std::string_view text = RK_TRY(arguments.text(0));
  return Value::of_truth(text.starts_with(RK_TRY(arguments.text(1))));
}

// How often, counting those that overlap.
Result<Value> contains(const Arguments& arguments) {
  std::string_view text = RK_TRY(arguments.text(0));
  const std::string_view part = RK_TRY(arguments.text(1));
  if (part.empty()) return Value::of(static_cast<double>(text.size() + 1));
  double count = 0;
  while (text.size() >= part.size()) {
    // Unlike string_view::find, memmem takes linear time.
    const void* found = memmem(text.data(), text.size(), part.data(), part.size());
    if (found == nullptr) break;
    RK_TRY(arguments.workspace.handle(part.size()));
    text.remove_prefix(static_cast<const char*>(found) - text.data() + 1);
    ++count;
  }
  return Value::of(count);
}

// A negative start counts from the end, and a negative count leaves that many off the end.
Result<Value> substr(const Arguments& arguments) {
  double start = std::trunc(RK_TRY(arguments.number(1)));
  double count = std::trunc(RK_TRY(arguments.number(2)));
  if (!arguments.values[0].is_text()) return kSubstrNeedsText;
  const std::string_view text = arguments.values[0].text();
  const auto size = static_cast<double>(text.size());
  if (start < 0) start += size;
  if (count < 0) count += size - start;
  const bool has_bytes = start >= 0 && start < size && count > 0;
  if (!has_bytes) return Value::of("");
  return Value::of(text.substr(static_cast<size_t>(start), static_cast<size_t>(std::min(count, size))));
}

std::string_view text_of(Value value, Arena& arena) {
  if (value.is_number()) return Value::of(PrintedNumber(value.number()).view()).kept_in(arena).text();
  return value.is_text() ? value.text() : "";
}

Result<Value> to_str(const Arguments& arguments) {
  return Value::of(text_of(arguments.values[0], arguments.workspace.arena));
}

Result<Value> format(const Arguments& arguments) {
  const std::string_view pattern = RK_TRY(arguments.text(0));
  Arena& arena = arguments.workspace.arena;
  fmt::memory_buffer out;
  size_t next = 1;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' && i + 1 == pattern.size()) return kFormatEndsEarly;
    if (pattern[i] != '%' || pattern[++i] == '%') {
      out.push_back(pattern[i]);
      continue;
    }
    if (next == arguments.values.size()) return kTooFewToFormat;
    if (pattern[i] != 's') return kUnknownSpecifier;
    const Value value = arguments.values[next++];
    out.append(value.is_missing_or_null() ? "(null)" : text_of(value, arena));
  }
  return Value::of({out.data(), out.size()}).kept_in(arena);
}

class ByteSet {
 public:
  explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) has_.set(static_cast<unsigned char>(byte));
  }
  bool has(char byte) const { return has_[static_cast<unsigned char>(byte)]; }

 private:
  std::bitset<256> has_;
};

// split(text, separators, padding) leaves out the pieces that are empty without their padding.
Result<Value> split(const Arguments& arguments) {
  const std::string_view text = RK_TRY(arguments.text(0));
  const ByteSet separators(arguments.values.size() > 1 ? RK_TRY(arguments.text(1)) : ",");
  const ByteSet padding(arguments.values.size() > 2 ? RK_TRY(arguments.text(2)) : " ");
  const auto is_separator = [&](char byte) { return separators.has(byte); };
  const size_t most = std::count_if(text.begin(), text.end(), is_separator) + 1;
  RK_TRY(arguments.workspace.handle(most * sizeof(Value)));
  const std::span<Value> pieces = arguments.workspace.arena.allocate<Value>(most);
  size_t count = 0;
  for (size_t start = 0; start < text.size(); ++start) {
    std::string_view piece(text.begin() + start,
                           std::find_if(text.begin() + start, text.end(), is_separator));
    start += piece.size();
    while (!piece.empty() && padding.has(piece.front())) piece.remove_prefix(1);
    while (!piece.empty() && padding.has(piece.back())) piece.remove_suffix(1);
    if (!piece.empty()) pieces[count++] = Value::of(piece);
  }
  return Value::of(Value::Kind::kArray, pieces.first(count));
}

constexpr Function kTextFunctions[] = {
    {"lower", 1, 1, change_case<to_lower>},
    {"upper", 1, 1, change_case<to_upper>},
    {"strlen", 1, 1, length},
    {"startswith", 2, 2, startswith},
    {"contains", 2, 2, contains},
    {"substr", 3, 3, substr},
    {"to_str", 1, 1, to_str},
    {"format", 1, 65535, format},
    {"split", 1, 3, split},
};

}  // namespace

std::span<const Function> text_functions() { return kTextFunctions; }

}  // namespace rk::search::expression
