#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rk {

struct StreamId {
  static constexpr StreamId max() { return {UINT64_MAX, UINT64_MAX}; }

  // Reads "ms-seq", or "ms" with `missing_seq`.
  static std::optional<StreamId> parse(std::string_view text, uint64_t missing_seq = 0);

  std::optional<StreamId> next() const {
    if (*this == max()) return std::nullopt;
    return StreamId{ms + (seq == UINT64_MAX ? 1 : 0), seq + 1};
  }
  std::optional<StreamId> previous() const {
    if (*this == StreamId{}) return std::nullopt;
    return StreamId{ms - (seq == 0 ? 1 : 0), seq - 1};
  }

  auto operator<=>(const StreamId&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.

  uint64_t ms = 0;
  uint64_t seq = 0;
};

// A printed ID, on the stack. Views of it die with it.
class StreamIdText {
 public:
  explicit StreamIdText(StreamId id);

  std::string_view view() const { return {text_, size_}; }
  operator std::string_view() const { return view(); }

 private:
  static constexpr size_t kMostDigits = 20;

  char text_[2 * kMostDigits + 1];
  size_t size_;
};

}  // namespace rk
