// A Bloom filter as redkite 0.1.0 made it. Such filters can be read, added to and grown, but no new one is
// made. It lies in the bytes of a string:
//
//   filter  header | layer | layer ...
//   layer   shape | 64-byte block | block ... | seal byte | a bit for each block
//   block   496 bits | 16-bit check
//
// New items go into the last layer, and a full one is followed by a larger one. Layer n (from 1) may spend
// 1 / (n (n + 1)) of the error rate; those shares add up to less than one, however many layers there are.
//
// An item sets up to 12 bits in each of a few blocks: in just one block at the usual error rates. So it costs
// a cache miss for each layer, not for each bit, and adding it changes few bytes. Blocks fill unevenly, which
// the sizing allows for.
//
// Anyone can write to a string. The header's check covers it and every shape, and a block's check its bits,
// so damage gives an error and not a false negative. A block of zeros is an empty one, so that a new layer
// need not be written out. To tell it from a wiped one, each block in use has its bit set at the layer's end,
// and a run of zeros that reaches both takes the seal with it. Layers of the first format, RKBLOOM1, end with
// their blocks.
//
// This is a stored format: the structs, the hashing and the choice of bits must not change.
#pragma once

#include <cstdint>
#include <string_view>

#include "redkite/base/status.hpp"
#include "types/string/string.hpp"

namespace rk {

class StringFilter {
 public:
  // Where a filter's changes go.
  class Sink {
   public:
    // Lengthens the string with zeros, or says why not.
    virtual Status extend_to(size_t size) = 0;
    virtual void write(size_t offset, std::string_view bytes) = 0;

   protected:
    ~Sink() = default;
  };

  static constexpr size_t kMostBytes = size_t{512} << 20;

  // A filter reads through `string`, which must outlive it.
  static Result<StringFilter> open(const String& string);

  // Checks every block that the item could use. Call it before `contains` and `add`.
  Status verify(std::string_view item) const;
  bool contains(std::string_view item) const;
  // Returns whether the item is new. End a series of these with save_header.
  Result<bool> add(std::string_view item, Sink& sink);
  void save_header(Sink& sink);

  uint64_t size() const { return header_.items; }
  uint64_t capacity() const { return capacity_; }
  uint32_t layer_count() const { return header_.layers; }
  uint32_t expansion() const { return header_.expansion; }

 private:
  struct Header {
    char magic[8];
    uint64_t seed;
    double error_rate;
    uint32_t expansion;
    uint32_t layers;
    uint64_t items;
    uint64_t check;
  };
  struct Shape;
  struct Layer;
  class Probe;

  StringFilter(const String& string, const Header& header) : string_(&string), header_(header) {}

  // Stops at the first layer for which `test` is true.
  bool any_layer(auto test) const;
  bool tracks_used_blocks() const;
  void note_layer(size_t offset);
  Layer layer_at(size_t offset) const;
  uint64_t header_check() const;
  Status add_layer(const Shape& shape, Sink& sink);
  Status grow(Sink& sink);

  const String* string_;
  Header header_;
  uint64_t capacity_ = 0;
  uint64_t shapes_check_ = 0;
  size_t last_layer_at_ = 0;
};

}  // namespace rk
