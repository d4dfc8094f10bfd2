// A count-min sketch as Redis makes it: a header, and rows of 32-bit counters. An item raises one counter in
// each row, and the smallest of those is its estimate. A counter stops at its largest value.
#pragma once

#include <span>

#include "types/sketch/sketch_type.hpp"

namespace rk {

class CountMin : public Sketch {
 public:
  static constexpr Type kType = extension_type(12);
  static constexpr rdb::ModuleId kId{"CMSk-TYPE", 0};
  static constexpr uint32_t kMostCount = UINT32_MAX;

  struct Header {
    uint32_t width;
    uint32_t depth;
    uint64_t total;
  };
  struct Source {
    std::string_view bytes;  // The view of a sketch with this one's width and depth, perhaps this one.
    int64_t weight;
  };

  using Sketch::Sketch;

  // Fills an absent value.
  void create(const Header& header);

  Header header() const { return get<Header>(0); }
  uint32_t estimate(std::string_view item) const;
  // Gives the new estimate.
  uint32_t add(std::string_view item, uint64_t amount);
  // Replaces the counts with a weighted sum. If one would be out of range, it changes nothing and says no.
  bool assign_sum(std::span<const Source> sources);

  void save(rdb::ModuleOutput& out, SaveRun save_run) const;
  void load_from(rdb::ModuleInput& in);
};

}  // namespace rk
