// Finds where RESP2 and RESP3 replies end, without keeping them. Bytes may be cut anywhere.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rk::bench {

struct Tally {
  uint64_t bytes = 0;
  uint64_t nulls = 0;
  uint64_t errors = 0;  // Also those nested in a reply, as EXEC's are.
  uint64_t oom_errors = 0;
  std::string first_error;
};

class ReplyCounter {
 public:
  void expect(size_t replies) { replies_due_ += static_cast<int64_t>(replies); }
  int64_t unfinished() const { return replies_due_ + (elements_due_ != 0 || bytes_to_skip_ != 0 ? 1 : 0); }
  bool done() const { return unfinished() == 0; }

  void feed(std::string_view bytes, Tally& tally) {
    tally.bytes += bytes.size();
    while (true) {
      const size_t skipped = std::min(bytes_to_skip_, bytes.size());
      bytes.remove_prefix(skipped);
      bytes_to_skip_ -= skipped;
      // Lines are a few bytes long, so a plain loop beats a call of memchr.
      size_t end = 0;
      while (end < bytes.size() && bytes[end] != '\n') ++end;
      if (end == bytes.size()) break;
      if (cut_line_.empty()) {
        count(bytes.substr(0, end), tally);
      } else {
        count(cut_line_.append(bytes.substr(0, end)), tally);
        cut_line_.clear();
      }
      bytes.remove_prefix(end + 1);
    }
    cut_line_ += bytes;
  }

 private:
  // `line` still has its CR.
  void count(std::string_view line, Tally& tally) {
    if (line.size() < 2) throw std::runtime_error("a reply has an empty line");
    const char type = line.front();
    const std::string_view text(line.data() + 1, line.size() - 2);
    --(elements_due_ > 0 ? elements_due_ : replies_due_);
    if (type == '+' || type == ':') return;
    if (type == '-') {
      if (text.starts_with("OOM")) ++tally.oom_errors;
      if (tally.errors++ == 0) tally.first_error = text;
    } else if (type == '_' || (text == "-1" && type != ',')) {
      ++tally.nulls;
    } else if (type == '$' || type == '=') {
      bytes_to_skip_ = length(text) + 2;
    } else if (type == '*' || type == '~' || type == '>') {
      elements_due_ += length(text);
    } else if (type == '%') {
      elements_due_ += 2 * length(text);
    }
  }

  static size_t length(std::string_view digits) {
    size_t value = 0;
    for (const char digit : digits) value = value * 10 + (digit - '0');
    return value;
  }

  int64_t replies_due_ = 0;   // Those not yet begun. A subscriber's messages take it below zero.
  int64_t elements_due_ = 0;  // Of the reply that has begun.
  size_t bytes_to_skip_ = 0;
  std::string cut_line_;
};

}  // namespace rk::bench
