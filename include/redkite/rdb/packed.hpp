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
