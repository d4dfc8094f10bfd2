// A string: just the entry's bytes, or from 128 KB on a LongString. Counters are kept as their digits.
#pragma once

#include <span>
#include <string_view>

#include "redkite/storage/value_handle.hpp"
#include "types/string/long_string.hpp"

namespace rk {

class String : public ValueHandle {
 public:
  static constexpr Type kType = Type::kString;
  static constexpr bool kVanishesWhenEmpty = false;

  using ValueHandle::ValueHandle;

  std::string_view view() const {
    if (exists() && entry()->form() == inline_form(kType)) [[likely]] {
      return entry()->value();
    }
    return boxed() ? box<LongString>().view() : bytes();
  }
  size_t size() const { return view().size(); }
  // As OBJECT ENCODING answers.
  std::string_view encoding() const;

  // `text` must not be a view of this value.
  void assign(std::string_view text, UnixMs deadline) {
    if (text.size() >= SharedBytes::kFewestBytes) [[unlikely]] {
      return assign_long(text, deadline);
    }
    copy_bytes(overwrite(text.size(), deadline), text);
  }
  void assign(std::string_view text) { assign(text, deadline()); }
  void write_at(size_t offset, std::string_view text);
  // All the bytes, to change in place, after padding with zeros to at least `min_size`.
  std::span<char> modify(size_t min_size = 0) { return modify_part(0, std::max(size(), min_size)); }
  // The same, to change only those from `first` up to `end`, which spares a snapshot copying the others.
  std::span<char> modify_part(size_t first, size_t end);

 private:
  void assign_long(std::string_view text, UnixMs deadline);
  std::span<char> move_to_box(size_t size);
};

}  // namespace rk
