// The k most frequent items, by the HeavyKeeper method, as Redis stores it. A grid of cells estimates counts.
// A cell belongs to one fingerprint, and other items wear it down by chance: the higher its count, the
// smaller that chance. A min-heap holds the leaders.
//
//   header | cells | heap | the leaders' names, with gaps
//
// The draws come from a counter that is saved with the value, so a replica makes the same ones.
#pragma once

#include <optional>
#include <vector>

#include "types/sketch/sketch_type.hpp"

namespace rk {

class TopK : public Sketch {
 public:
  static constexpr Type kType = extension_type(13);
  static constexpr rdb::ModuleId kId{"TopK-TYPE", 0};

  struct Shape {
    // With no names.
    double bytes() const;

    uint32_t k;
    uint32_t width;
    uint32_t depth;
    double decay;
  };
  struct Ranked {
    std::string_view name;
    uint32_t count;
  };

  using Sketch::Sketch;

  // Fills an absent value.
  void create(const Shape& shape);

  Shape shape() const;
  bool is_leader(std::string_view item) const;
  uint32_t estimate(std::string_view item) const;
  // The highest count first.
  std::vector<Ranked> leaders() const;
  // Gives the item that this one has pushed out of the leaders, if any.
  std::optional<std::string> add(std::string_view item, uint32_t amount);

  void save(rdb::ModuleOutput& out, SaveRun save_run) const;
  void load_from(rdb::ModuleInput& in);

 private:
  struct Header;
  struct Leader;

  std::optional<uint32_t> find_leader(const Header& header, std::string_view item,
                                      uint32_t fingerprint) const;
  uint32_t count_in_cells(Header& header, std::string_view item, uint32_t fingerprint, uint32_t amount);
  size_t store_name(Header& header, std::string_view name);
  void sink(const Header& header, uint32_t place, const Leader& leader);
};

}  // namespace rk
