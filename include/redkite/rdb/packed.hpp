// Redis's packed containers, which RDB holds as strings: listpacks, their forerunners ziplists and zipmaps,
// and intsets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "redkite/rdb/input.hpp"

namespace rk::rdb {

// These append the elements, with numbers as text. The views last as long as the bytes and the scratch.
using Texts = std::vector<std::string_view>;
using Unpacker = void(std::string_view bytes, Scratch& scratch, Texts& out);
void unpack_listpack(std::string_view bytes, Scratch& scratch, Texts& out);
void unpack_ziplist(std::string_view bytes, Scratch& scratch, Texts& out);
void unpack_zipmap(std::string_view bytes, Scratch& scratch, Texts& out);
void unpack_intset(std::string_view bytes, Scratch& scratch, Texts& out);

// An element ends with its own size. For the sizes that just fill two, three or four bytes of that, Redis 6.2
// to 8.6 expect one byte more than later servers do, and crash without it. A text takes 5 bytes besides.
constexpr bool is_misread_before_version_14(size_t text_size) {
  const size_t size = text_size + 5;
  return size == (1U << 14) - 1 || size == (1U << 21) - 1 || size == (1U << 28) - 1;
}

class ListpackBuilder {
 public:
  ListpackBuilder();

  void add(std::string_view text);
  void add(int64_t number);
  // Call once.
  std::string_view finish();

 private:
  void close_element(size_t start);

  std::string bytes_;
  size_t count_ = 0;
};

}  // namespace rk::rdb
