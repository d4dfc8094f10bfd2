// A Bloom filter as Redis makes it, bit for bit: a series of layers, of which the last takes new items. When
// it holds its capacity, a larger one with half its error rate follows.
//
//   header | layer | its bits | layer | its bits ...
//
// Header and Layer are laid out as BF.SCANDUMP hands them out.
#pragma once

#include <vector>

#include "redkite/base/status.hpp"
#include "types/sketch/sketch_type.hpp"

namespace rk {

class BloomFilter : public Sketch {
 public:
  static constexpr Type kType = extension_type(10);
  static constexpr rdb::ModuleId kId{"MBbloom--", 4};

  struct Plan {
    double error_rate;
    int64_t capacity;
    int64_t expansion;   // Zero if it may not grow.
    bool fixed = false;  // NONSCALING, which means the same but is stored differently.
  };

  using Sketch::Sketch;

  // These two fill an absent value, or return false and leave it so.
  bool create(const Plan& plan, size_t most_bytes);
  bool create_from_outline(std::string_view outline, size_t most_bytes);

  bool contains(std::string_view item) const;
  // Returns whether the item is new.
  Result<bool> add(std::string_view item, size_t most_bytes);

  uint64_t size() const { return get<Header>(0).items; }
  uint64_t capacity() const;
  uint32_t layer_count() const { return get<Header>(0).layers; }
  uint32_t expansion() const;

  // All but the bits.
  std::string outline() const;
  std::vector<Run> runs() const;

  void save(rdb::ModuleOutput& out, SaveRun save_run) const;
  void load_from(rdb::ModuleInput& in);

 private:
  static constexpr uint32_t kUsualExpansion = 2;

  enum Option : uint32_t { kNotRounded = 1, kWideHash = 4, kFixed = 8, kEveryOption = 15 };
  struct [[gnu::packed]] Header {
    bool is_valid() const;

    uint64_t items;
    uint32_t layers;
    uint32_t options;
    uint32_t expansion;
  };
  struct Layer;
  class Probes;

  // Passes each layer and the place of its bits, and stops at the first for which `test` is true.
  bool any_layer(auto test) const;
  // Gives the place of its bits. The header is left to the caller.
  size_t append(const Layer& layer);
};

}  // namespace rk
