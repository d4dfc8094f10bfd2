// The bytes of a small hash or set. After a two-byte header come either
//
//   strings    [first deadline:8] | a tag per member | a code for each piece | the pieces, back to back
//   integers   the numbers in rising order, each as wide as the widest needs
//
// A member's pieces are its name, its value in a hash, and its deadline once any field has had one. A tag is
// a byte of the name's hash, so a search is a memchr over the tags and a sum over the sizes in the codes.
// A code is one byte, or two if the value is wide (packing.hpp).
//
// The classes are views. Their static functions edit bytes for which the caller has made room. The bytes must
// be an entry's value, because reading loads whole words that may begin in its header. To read the few
// bytes that it wants without a loop or a branch, it loads the word that ENDS with them, and shifts out the
// rest. A word that began with them could run past the end of the block.
//
//   memory   ... | x x x x x a b c | ...        load:  c b a x x x x x        >> 40:  0 0 0 0 0 c b a
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "redkite/storage/stored_text.hpp"
#include "types/common/packed_number.hpp"
#include "types/members/members.hpp"

namespace rk {

// Text, whose code is its size; or a number, whose code is negative. The low byte of that is 1lllssss: the
// number's three low bits, and the size of the rest. A narrow value keeps only the low byte of each code.
class Piece {
 public:
  using Code = int16_t;

  static Piece of_text(std::string_view text) {
    const std::optional<int64_t> number = number_to_pack(text);
    return number ? Piece(*number) : Piece(static_cast<Code>(text.size()), text.data());
  }
  static Piece of_deadline(UnixMs deadline) { return deadline == kNever ? Piece(0, "") : Piece(deadline); }
  static Piece read(Code code, const char* data) {
    Piece piece(code, data);
    if (piece.is_number())
      piece.number_ = (piece.size() == 0 ? 0 : load_signed(data, piece.size()) * 8) | (code >> 4 & 7);
    return piece;
  }
  static size_t size_of(Code code) { return code < 0 ? code & 15 : code; }
  // Turns each narrow code in a word into its size.
  static uint64_t sizes_of(uint64_t codes) { return codes & ~((codes >> 7 & 0x0101010101010101) * 0xf0); }

  Code code() const { return code_; }
  size_t size() const { return size_of(code_); }
  StoredText text() const { return is_number() ? StoredText(number_) : StoredText({text_, size()}); }
  UnixMs deadline() const { return is_number() ? number_ : kNever; }
  bool equals(std::string_view text) const {
    return is_number() ? to_integer(text) == number_ : same_bytes({text_, size()}, text);
  }

  // Gives the end.
  char* write(char* to) const {
    const int64_t rest = number_ >> 3;
    return copy_bytes(to, {is_number() ? reinterpret_cast<const char*>(&rest) : text_, size()});
  }

 private:
  Piece(Code code, const char* text) : code_(code), text_(text) {}
  explicit Piece(int64_t number)
      : code_(static_cast<Code>(0xff80 | (number & 7) << 4 |
                                (number >> 3 == 0 ? 0 : signed_width(number >> 3)))),
        number_(number) {}

  bool is_number() const { return code_ < 0; }

  Code code_;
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
  // Loads the codes of the member's first `part` pieces. Multiplying by 0x010101 adds up three bytes.
  size_t offset_of(Place place, size_t part) const {
    if (is_wide()) return place.offset + add_up_wide(codes_at(place.index), part);
    const auto codes = load<uint32_t>(data_ + codes_at(place.index) + part - 4);
    return place.offset + (Piece::sizes_of(uint64_t{codes} >> (32 - 8 * part)) * 0x010101 >> 16 & 255);
  }
  Piece piece(Place place, MemberPart part) const {
    const char* code = data_ + code_at(place.index, part);
    return Piece::read(is_wide() ? load<int16_t>(code) : load<int8_t>(code), data_ + offset_of(place, part));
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
  static size_t bytes_for(const Element& element, MemberPart last, Packing packing);
  static void write(char* data, std::span<const Element> elements, MemberPart last, Packing packing);
  static void append(char* data, size_t old_size, const Element& element, uint64_t hash);
  // Gives the new size.
  static size_t erase(char* data, size_t old_size, Place place);
  // Writes over a piece of the same size, or into room made for this one.
  static void put(char* data, Place place, MemberPart part, const Piece& piece);
  // The room that a code for one more part of each member takes, and that widening does.
  size_t bytes_per_part() const { return count_ * code_bytes_; }
  size_t bytes_to_widen() const { return count_ * width_; }
  static void widen(char* data, size_t old_size);
  // Gives each field of a hash the deadline kNever, in room for the first deadline and a code for each.
  static void add_deadlines(char* data, size_t old_size);
  // Keeps the first deadline true after a field's has changed.
  static void note_deadline(char* data, UnixMs from, UnixMs to);

  // `size` is that of all the bytes.
  void check_invariants(size_t size) const;

 private:
  PackedStrings(const char* data, PackedHeader header)
      : data_(data),
        count_(header.count),
        width_(header.width),
        code_bytes_(header.wide + 1),
        tags_at_(empty_bytes(has(kDeadlinePart) ? kDeadlinePart : kNamePart)) {}
  explicit PackedStrings(char* data) : PackedStrings(data, load<PackedHeader>(data)) {}

  bool is_wide() const { return code_bytes_ > 1; }
  size_t code_at(size_t index, size_t part) const {
    return tags_at_ + count_ + (index * width_ + part) * code_bytes_;
  }
  size_t codes_at(size_t index) const { return code_at(index, 0); }
  // A member's tag and codes.
  size_t index_bytes() const { return 1 + width_ * code_bytes_; }
  void put_code(char* data, size_t index, size_t part, Piece::Code code) const {
    if (is_wide()) return store(data + code_at(index, part), code);
    store(data + code_at(index, part), static_cast<int8_t>(code));
  }
  size_t add_up_wide(size_t offset, size_t count) const;
  template <class StoredCode>
  void visit_as(Place place, size_t end, FunctionRef<void(const Element&)> visitor) const;

  // Adds up the sizes of the members from `from` to `index`, eight at a time. Two neighbouring sizes fit a
  // byte, and those four sums go into 16-bit lanes, which 512 members cannot overflow. The last few codes are
  // read as the top of this file shows, in two shifts because there may be none.
  Place advance(Place from, size_t index) const {
    if (is_wide())
      return {index, from.offset + add_up_wide(codes_at(from.index), (index - from.index) * width_)};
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
  size_t code_bytes_;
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
