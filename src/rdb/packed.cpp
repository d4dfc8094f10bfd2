#include "redkite/rdb/packed.hpp"

#include <algorithm>
#include <bit>

#include "redkite/base/numbers.hpp"

namespace rk::rdb {
namespace {

constexpr uint8_t kEndMark = 0xFF;
constexpr size_t kUncounted = UINT16_MAX;
constexpr size_t kListpackHeaderBytes = 6;
constexpr const char* kDamaged = "a packed container is damaged";

// Listpack's first bytes.
constexpr uint8_t kShortText = 0x80;
constexpr uint8_t kInteger13 = 0xC0;
constexpr uint8_t kMediumText = 0xE0;
constexpr uint8_t kLongText = 0xF0;
constexpr size_t kIntegerWidths[] = {2, 3, 4, 8};  // After 0xF1, 0xF2, 0xF3 and 0xF4.

int64_t sign_extend(uint64_t bits, size_t width_bits) {
  return static_cast<int64_t>(bits << (64 - width_bits)) >> (64 - width_bits);
}

std::string_view integer_of_width(Input& in, size_t width) {
  uint64_t bits = 0;
  std::memcpy(&bits, in.bytes(width).data(), width);
  return in.scratch().print(sign_extend(bits, 8 * width));
}

// An element ends with its own size, seven bits to a byte, the highest first.
size_t closing_size(size_t size) { return (std::bit_width(size) + 6) / 7; }

std::string_view listpack_element(Input& in, uint8_t first) {
  if (first < kShortText) return in.scratch().print(first);
  if (first < kInteger13) return in.bytes(first - kShortText);
  if (first < kMediumText) return in.scratch().print(sign_extend((first - kInteger13) << 8 | in.byte(), 13));
  if (first < kLongText) return in.bytes((first - kMediumText) << 8 | in.byte());
  if (first == kLongText) return in.bytes(in.fixed<uint32_t>());
  require(first <= kLongText + std::size(kIntegerWidths), kDamaged);
  return integer_of_width(in, kIntegerWidths[first - kLongText - 1]);
}

std::string_view ziplist_element(Input& in) {
  const uint8_t first = in.byte();
  if (first < 0x40) return in.bytes(first);
  if (first < 0x80) return in.bytes((first - 0x40) << 8 | in.byte());
  if (first == 0x80) return in.bytes(__builtin_bswap32(in.fixed<uint32_t>()));
  if (first >= 0xF1 && first <= 0xFD) return in.scratch().print(first - 0xF1);
  const size_t width = first == 0xFE ? 1 : first == 0xC0 ? 2 : first == 0xF0 ? 3 : first == 0xD0 ? 4 : 8;
  require(width < 8 || first == 0xE0, kDamaged);
  return integer_of_width(in, width);
}

// A container has come whole, so running out of it is damage, and no reason to wait for more.
template <class Read>
void read_all(std::string_view bytes, Scratch& scratch, Read read) {
  Input in(bytes, scratch);
  try {
    read(in);
  } catch (const Truncated&) {
    throw FormatError(kDamaged);
  }
  require(in.remaining() == 0, kDamaged);
}

}  // namespace

void unpack_listpack(std::string_view bytes, Scratch& scratch, Texts& out) {
  read_all(bytes, scratch, [&](Input& in) {
    require(in.fixed<uint32_t>() == bytes.size(), kDamaged);
    const size_t count = in.fixed<uint16_t>();
    const size_t size_before = out.size();
    for (uint8_t first = in.byte(); first != kEndMark; first = in.byte()) {
      const size_t remaining_before = in.remaining() + 1;
      out.push_back(listpack_element(in, first));
      const size_t closing = closing_size(remaining_before - in.remaining());
      // Older servers put a needless zero first when the size is 16,383 or 2,097,151.
      if (in.bytes(closing)[0] == 0) in.byte();
    }
    require(count == kUncounted || count == out.size() - size_before, kDamaged);
  });
}

void unpack_ziplist(std::string_view bytes, Scratch& scratch, Texts& out) {
  constexpr uint8_t kLongPreviousSize = 254;
  read_all(bytes, scratch, [&](Input& in) {
    require(in.fixed<uint32_t>() == bytes.size(), kDamaged);
    in.fixed<uint32_t>();  // Where the last element starts.
    const size_t count = in.fixed<uint16_t>();
    const size_t size_before = out.size();
    for (uint8_t previous_size = in.byte(); previous_size != kEndMark; previous_size = in.byte()) {
      if (previous_size == kLongPreviousSize) in.fixed<uint32_t>();
      out.push_back(ziplist_element(in));
    }
    require(count == kUncounted || count == out.size() - size_before, kDamaged);
  });
}

void unpack_zipmap(std::string_view bytes, Scratch& scratch, Texts& out) {
  constexpr uint8_t kLong = 254;  // As a size, four bytes follow. As the count, it means that many or more.
  read_all(bytes, scratch, [&](Input& in) {
    const auto size_from = [&](uint8_t first) -> size_t {
      require(first != kEndMark, kDamaged);
      return first == kLong ? in.fixed<uint32_t>() : first;
    };
    const size_t stated_pairs = in.byte();
    size_t pairs = 0;
    for (uint8_t first = in.byte(); first != kEndMark; first = in.byte()) {
      out.push_back(in.bytes(size_from(first)));
      const size_t value_size = size_from(in.byte());
      const size_t unused_bytes = in.byte();
      out.push_back(in.bytes(value_size));
      in.bytes(unused_bytes);
      ++pairs;
    }
    require(stated_pairs >= kLong || stated_pairs == pairs, kDamaged);
  });
}

void unpack_intset(std::string_view bytes, Scratch& scratch, Texts& out) {
  read_all(bytes, scratch, [&](Input& in) {
    const size_t width = in.fixed<uint32_t>();
    require(width == 2 || width == 4 || width == 8, kDamaged);
    for (size_t left = in.fixed<uint32_t>(); left > 0; --left) out.push_back(integer_of_width(in, width));
  });
}

ListpackBuilder::ListpackBuilder() : bytes_(kListpackHeaderBytes, '\0') {}

void ListpackBuilder::add(std::string_view text) {
  if (const auto number = to_integer(text)) return add(*number);
  const size_t start = bytes_.size();
  if (text.size() < 64) {
    bytes_ += static_cast<char>(kShortText | text.size());
  } else if (text.size() < 4096) {
    bytes_ += {static_cast<char>(kMediumText | text.size() >> 8), static_cast<char>(text.size())};
  } else {
    bytes_.append(5, static_cast<char>(kLongText));
    store<uint32_t>(&bytes_[start + 1], text.size());
  }
  bytes_ += text;
  close_element(start);
}

void ListpackBuilder::add(int64_t number) {
  const size_t start = bytes_.size();
  const auto fits = [number](size_t bits) { return sign_extend(number, bits) == number; };
  if (number >= 0 && number < kShortText) {
    bytes_ += static_cast<char>(number);
  } else if (fits(13)) {
    bytes_ += {static_cast<char>(kInteger13 | (number >> 8 & 0x1F)), static_cast<char>(number)};
  } else {
    size_t form = 0;
    while (!fits(8 * kIntegerWidths[form])) ++form;
    bytes_ += static_cast<char>(kLongText + 1 + form);
    bytes_.append(reinterpret_cast<const char*>(&number), kIntegerWidths[form]);
  }
  close_element(start);
}

void ListpackBuilder::close_element(size_t start) {
  const size_t size = bytes_.size() - start;
  size_t shift = 7 * (closing_size(size) - 1);
  bytes_ += static_cast<char>(size >> shift);
  while (shift > 0) {
    shift -= 7;
    bytes_ += static_cast<char>(size >> shift | 0x80);
  }
  ++count_;
}

std::string_view ListpackBuilder::finish() {
  bytes_ += static_cast<char>(kEndMark);
  store<uint32_t>(bytes_.data(), bytes_.size());
  store<uint16_t>(bytes_.data() + 4, std::min(count_, kUncounted));
  return bytes_;
}

}  // namespace rk::rdb
