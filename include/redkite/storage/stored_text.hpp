// A string read from a collection: a view of its bytes there, or its digits if it is kept as a number. Views
// of this die with it, and when the collection changes.
#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

namespace rk {

class StoredText {
 public:
  StoredText() : StoredText("") {}
  explicit StoredText(std::string_view text) : text_(text.data()), size_(text.size()) {}
  explicit StoredText(int64_t number)
      : text_(nullptr), size_(std::to_chars(digits_, digits_ + sizeof digits_, number).ptr - digits_) {}

  std::string_view view() const { return {text_ != nullptr ? text_ : digits_, size_}; }
  operator std::string_view() const { return view(); }

 private:
  char digits_[20];
  const char* text_;
  size_t size_;
};

}  // namespace rk
