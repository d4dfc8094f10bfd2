// The bytes of a small hash or set. After a two-byte header come either
//
//   strings    [first deadline:8] | a tag per member | a code for each piece | the pieces, back to back
//   integers   the numbers in rising order, each as wide as the widest needs
//
// A member's pieces are its name, its value in a hash, and its deadline once any field has had one. A tag is
// a byte of the name's hash, so a search is a memchr over the tags and a sum over the sizes in the codes.
//
// The classes are views. Their static functions edit bytes for which the caller has made room. The bytes must
// be an entry's value, because reading loads whole words that may begin in its header.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "redkite/storage/stored_text.hpp"
#include "types/common/packed_number.hpp"
#include "types/members/members.hpp"

namespace rk {

struct PackedHeader {
  static PackedHeader of(std::string_view bytes) {
    return bytes.empty() ? PackedHeader{} : load<PackedHeader>(bytes.data());
  }

  uint16_t count : 11;
  uint16_t width : 4;  // Bytes per integer, or pieces per string member.
  uint16_t integers : 1;
};
static_assert(sizeof(PackedHeader) == kFirstDeadlineAt);

// Up to 64 bytes of text, whose code is its size; or a number, whose code is 1lllssss: its three low bits,
// and the size of the rest.
class Piece {
 public:
  static Piece of_text(std::string_view text) {
    const std::optional<int64_t> number = number_to_pack(text);
    return number ? Piece(*number) : Piece(text.size(), text.data());
  }
  static Piece of_deadline(UnixMs deadline) { return deadline == kNever ? Piece(0, "") : Piece(deadline); }
  static Piece read(uint8_t code, const char* data) {
    Piece piece(code, data);
    if (piece.is_number())
      piece.number_ = (piece.size() == 0 ? 0 : load_signed(data, piece.size()) * 8) | (code >> 4 & 7);
    return piece;
  }
  // Turns each code in a word into its size.
  static uint64_t sizes_of(uint64_t codes) { return codes & ~((codes >> 7 & 0x0101010101010101) * 0xf0); }

  uint8_t code() const { return code_; }
  size_t size() const { return is_number() ? code_ & 15 : code_; }
  StoredText text() const { return is_number() ? StoredText(number_) : StoredText({text_, code_}); }
  UnixMs deadline() const { return is_number() ? number_ : kNever; }
  bool equals(std::string_view text) const {
    return is_number() ? to_integer(text) == number_ : same_bytes({text_, code_}, text);
  }

  // Gives the end.
  char* write(char* to) const {
    const int64_t rest = number_ >> 3;
    return copy_bytes(to, {is_number() ? reinterpret_cast<const char*>(&rest) : text_, size()});
  }

 private:
  Piece(uint8_t code, const char* text) : code_(code), text_(text) {}
  explicit Piece(int64_t number)
      : code_(0x80 | (number & 7) << 4 | (number >> 3 == 0 ? 0 : signed_width(number >> 3))),
        number_(number) {}

  bool is_number() const { return code_ >= 0x80; }

  uint8_t code_;
  const char* text_ = nullptr;
  int64_t number_ = 0;
};

struct PackedPlace {
  size_t index;
  size_t offset;  // Of the name.
};

class PackedStrings {
 public:
  using Place = PackedPlace;

  explicit PackedStrings(std::string_view bytes) : PackedStrings(bytes.data(), PackedHeader::of(bytes)) {}

  size_t size() const { return count_; }
  bool has(MemberPart part) const { return part < width_; }

  Place first() const { return {0, codes_at(count_)}; }
  Place after(Place place) const { return {place.index + 1, offset_of(place, width_)}; }
  Place place_of(size_t index) const { return advance(first(), index); }
  size_t offset_of(Place place, size_t part) const {
    const auto codes = load<uint32_t>(data_ + codes_at(place.index) + part - 4);
    return place.offset + (Piece::sizes_of(uint64_t{codes} >> (32 - 8 * part)) * 0x010101 >> 16 & 255);
  }
  Piece piece(Place place, MemberPart part) const {
    return Piece::read(data_[codes_at(place.index) + part], data_ + offset_of(place, part));
  }
  UnixMs deadline(Place place) const {
    return has(kDeadlinePart) ? piece(place, kDeadlinePart).deadline() : kNever;
  }

  [[gnu::always_inline]] std::optional<Place> find(std::string_view name, uint64_t hash) const {
    if (count_ == 0) return std::nullopt;
    const std::string_view tags(data_ + tags_at_, count_);
    const auto tag = static_cast<char>(hash);
    Place place = first();
    for (size_t index = tags.find(tag); index != tags.npos; index = tags.find(tag, index + 1)) {
      place = advance(place, index);
      if (piece(place, kNamePart).equals(name)) return place;
    }
    return std::nullopt;
  }

  // Visits the members from `place` up to the index `end`.
  void visit(Place place, size_t end, FunctionRef<void(const Element&)> visitor) const;

  // Of a value with no members, and what one adds to that.
  static size_t empty_bytes(MemberPart last) {
    return sizeof(PackedHeader) + (last == kDeadlinePart ? sizeof(UnixMs) : 0);
  }
  static size_t bytes_for(const Element& element, MemberPart last);
  static void write(char* data, std::span<const Element> elements, MemberPart last);
  static void append(char* data, size_t old_size, const Element& element, uint64_t hash);
  // Gives the new size.
  static size_t erase(char* data, size_t old_size, Place place);
  // Writes over a piece of the same size, or into room made for this one.
  static void put(char* data, Place place, MemberPart part, const Piece& piece);
  // Gives each field of a hash the deadline kNever, in room for the first deadline and a code for each.
  static void add_deadlines(char* data, size_t old_size);
  // Keeps the first deadline true after a field's has changed.
  static void note_deadline(char* data, UnixMs from, UnixMs to);

 private:
  PackedStrings(const char* data, PackedHeader header)
      : data_(data),
        count_(header.count),
        width_(header.width),
        tags_at_(empty_bytes(has(kDeadlinePart) ? kDeadlinePart : kNamePart)) {}
  explicit PackedStrings(char* data) : PackedStrings(data, load<PackedHeader>(data)) {}

  size_t codes_at(size_t index) const { return tags_at_ + count_ + index * width_; }

  // Adds up eight sizes at a time, in four 16-bit lanes. Two sizes fit a byte.
  Place advance(Place from, size_t index) const {
    const auto pair_sums = [](uint64_t codes) {
      const uint64_t sizes = Piece::sizes_of(codes);
      return (sizes + (sizes >> 8)) & 0x00ff00ff00ff00ff;
    };
    const char* codes = data_ + codes_at(from.index);
    size_t left = (index - from.index) * width_;
    uint64_t lanes = 0;
    for (; left >= 8; codes += 8, left -= 8) lanes += pair_sums(load<uint64_t>(codes));
    lanes += pair_sums(load<uint64_t>(codes + left - 8) >> 8 >> (56 - 8 * left));
    lanes = (lanes & 0x0000ffff0000ffff) + (lanes >> 16 & 0x0000ffff0000ffff);
    return {index, from.offset + static_cast<uint32_t>(lanes + (lanes >> 32))};
  }

  // Fills in a member that the header counts already, and gives the offset after it.
  size_t fill(char* data, Place place, const Element& element, uint64_t hash) const;

  const char* data_;
  size_t count_;
  size_t width_;
  size_t tags_at_;
};

class PackedIntegers {
 public:
  explicit PackedIntegers(std::string_view bytes) : data_(bytes.data()), header_(PackedHeader::of(bytes)) {}

  size_t size() const { return header_.count; }
  size_t width() const { return header_.width; }
  size_t offset_of(size_t index) const { return bytes_for(index, width()); }

  int64_t at(size_t index) const { return load_signed(data_ + offset_of(index), width()); }

  // The index of the first number that is not smaller. It has no branch on the data to mispredict.
  size_t lower_bound(int64_t number) const {
    if (size() == 0) return 0;
    size_t low = 0;
    for (size_t span = size(); span > 1; span -= span / 2) low += at(low + span / 2) < number ? span / 2 : 0;
    return low + (at(low) < number ? 1 : 0);
  }
  bool holds_at(size_t index, int64_t number) const { return index < size() && at(index) == number; }

  static size_t bytes_for(size_t count, size_t width) { return sizeof(PackedHeader) + count * width; }
  static void write(char* data, std::span<const int64_t> sorted, size_t width);

 private:
  const char* data_;
  PackedHeader header_;
};

inline void add_to_packed_count(char* data, int more) {
  auto header = load<PackedHeader>(data);
  header.count += more;
  store(data, header);
}

}  // namespace rk
