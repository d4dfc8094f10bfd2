// A string of any size: just the entry's bytes. Counters are kept as their digits.
#pragma once

#include <span>
#include <string_view>

#include "redkite/storage/value_handle.hpp"

namespace rk {

class String : public ValueHandle {
 public:
  static constexpr Type kType = Type::kString;
  static constexpr bool kVanishesWhenEmpty = false;

  using ValueHandle::ValueHandle;

  std::string_view view() const { return bytes(); }
  size_t size() const { return bytes().size(); }
  // As OBJECT ENCODING answers.
  std::string_view encoding() const;

  // `text` must not be a view of this value.
  void assign(std::string_view text, UnixMs deadline) { copy_bytes(overwrite(text.size(), deadline), text); }
  void assign(std::string_view text) { assign(text, deadline()); }
  void write_at(size_t offset, std::string_view text);
  // All the bytes, to change in place, after padding with zeros to at least `min_size`.
  std::span<char> modify(size_t min_size = 0);
  // The same, to change only those from `first` up to `end`, which spares a snapshot the copying of the
  // others.
  std::span<char> modify_part(size_t first, size_t end);
};

}  // namespace rk
