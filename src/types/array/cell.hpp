// The value of one element, in the form in which it is stored: a tag of one byte, and some bytes.
//
//   0sssssss   a text of s bytes
//   10000000   a longer text, after its size in four bytes
//   1pppwwww   a number in w bytes, with p of its digits after the decimal point
//
// A text is kept as a number only if printing that gives the text back, so equal texts make equal cells. A
// cell points to its text, and dies with it.
#pragma once

#include <array>
#include <string_view>

#include "types/common/packed_number.hpp"

namespace rk::arrays {

class Cell {
 public:
  static constexpr uint8_t kLongText = 0x80;
  static constexpr size_t kMostDecimals = 7;
  // Holds a printed number.
  using Room = std::array<char, 24>;

  Cell() = default;
  explicit Cell(std::string_view text);
  // Moves `data` past the cell. The seven bytes before it must be readable.
  static Cell read(uint8_t tag, const char*& data) {
    Cell cell;
    cell.tag_ = tag;
    if (tag > kLongText) {
      cell.size_ = tag & 0xF;
      cell.number_ = load_signed(data, cell.size_);
    } else {
      cell.size_ = tag;
      if (tag == kLongText) [[unlikely]] {
        cell.size_ = load<uint32_t>(data);
        data += sizeof(uint32_t);
      }
      cell.text_ = data;
    }
    data += cell.size_;
    return cell;
  }

  uint8_t tag() const { return tag_; }
  size_t stored_size() const { return size_ + (tag_ == kLongText ? sizeof(uint32_t) : 0); }
  // Gives the end of what it wrote.
  char* write(char* to) const {
    if (is_number()) return copy_bytes(to, {reinterpret_cast<const char*>(&number_), size_});
    if (tag_ == kLongText) {
      store(to, size_);
      to += sizeof size_;
    }
    return copy_bytes(to, {text_, size_});
  }

  bool is_number() const { return tag_ > kLongText; }
  // Of a number: its value is digits() / 10^decimals().
  int64_t digits() const { return number_; }
  size_t decimals() const { return (tag_ >> 4) & kMostDecimals; }
  std::string_view text(Room& room) const {
    return is_number() ? print(room) : std::string_view(text_, size_);
  }

  bool operator==(const Cell& other) const {
    if (tag_ != other.tag_) return false;
    return is_number() ? number_ == other.number_ : same_bytes({text_, size_}, {other.text_, other.size_});
  }

 private:
  void pack_if_number(std::string_view text);
  std::string_view print(Room& room) const;

  // Not initialised, since arrays of cells are made on the hot path.
  union {
    const char* text_;
    int64_t number_;
  };
  uint32_t size_;
  uint8_t tag_;
};

inline Cell::Cell(std::string_view text)
    : text_(text.data()), size_(text.size()), tag_(std::min<size_t>(text.size(), kLongText)) {
  if (!text.empty() && text.size() < sizeof(Room) && text.front() <= '9' && text.back() <= '9')
    pack_if_number(text);
}

// An element: a cell at its index.
struct Item {
  uint64_t index;
  Cell cell;
};

}  // namespace rk::arrays
