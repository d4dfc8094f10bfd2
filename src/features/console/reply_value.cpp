#include "features/console/reply_value.hpp"

#include "redkite/base/numbers.hpp"

namespace rk::console {
namespace {

constexpr std::string_view kLineEnd = "\r\n";
constexpr int kDeepestReply = 16;

// Also drops the line end that follows.
std::optional<std::string_view> take_line(std::string_view& bytes, size_t size) {
  if (size > bytes.size() || !bytes.substr(size).starts_with(kLineEnd)) return std::nullopt;
  const std::string_view line = bytes.substr(0, size);
  bytes.remove_prefix(size + kLineEnd.size());
  return line;
}

std::optional<ReplyValue> take_value(std::string_view& bytes, int depth) {
  const std::string_view line = take_line(bytes, bytes.find(kLineEnd)).value_or("");
  if (line.empty() || depth > kDeepestReply) return std::nullopt;
  const char kind = line[0];
  const int64_t size = to_integer(line.substr(1)).value_or(0);
  ReplyValue value{.is_error = kind == '-'};
  if (kind == '$' || kind == '=') {
    const auto text = take_line(bytes, size);
    if (!text) return std::nullopt;
    value.text = kind == '=' ? text->substr(text->find(':') + 1) : *text;  // After a format such as "txt:".
  } else if (kind == '*' || kind == '~' || kind == '%') {
    while (std::ssize(value.items) / (kind == '%' ? 2 : 1) < size) {
      auto item = take_value(bytes, depth + 1);
      if (!item) return std::nullopt;
      value.items.push_back(std::move(*item));
    }
  } else {
    value.text = line.substr(1);
  }
  return value;
}

}  // namespace

const ReplyValue& ReplyValue::field(std::string_view name) const {
  size_t index = 0;
  while (items.at(index).text != name) index += 2;
  return items.at(index + 1);
}

std::vector<ReplyValue> parse_replies(std::string_view bytes) {
  std::vector<ReplyValue> replies;
  while (auto reply = take_value(bytes, 0)) replies.push_back(std::move(*reply));
  return replies;
}

}  // namespace rk::console
