// A cuckoo filter as Redis makes it, byte for byte. An item is a one-byte fingerprint in either of two
// buckets of some table, and zero marks a free slot. The other bucket follows from the first and the
// fingerprint, so a fingerprint can be moved without its item. When the last table is too full, a new one
// follows.
//
//   header | table | table ...
//
// The header is laid out as CF.SCANDUMP hands it out. Every table's number of buckets is a power of two.
#pragma once

#include <vector>

#include "types/sketch/sketch_type.hpp"

namespace rk {

class CuckooFilter : public Sketch {
 public:
  static constexpr Type kType = extension_type(11);
  static constexpr rdb::ModuleId kId{"MBbloomCF", 4};

  struct [[gnu::packed]] Header {
    uint64_t items;
    uint64_t buckets;  // Of the first table.
    uint64_t deletions;
    uint64_t tables;
    uint16_t bucket_size;
    uint16_t most_kicks;
    uint16_t
        expansion;  // Each table has this many times the buckets of the one before. Zero allows only one.
  };
  enum class Outcome { kAdded, kFull, kTooLarge };

  using Sketch::Sketch;

  // Fills an absent value with empty tables, or returns false if the header is unsound or asks too much.
  bool create(const Header& header, size_t most_bytes);

  Header header() const { return get<Header>(0); }
  bool contains(std::string_view item) const;
  uint64_t count(std::string_view item) const;
  Outcome add(std::string_view item, size_t most_bytes);
  bool remove(std::string_view item);

  std::vector<Run> runs() const;
  void save(rdb::ModuleOutput& out, SaveRun save_run) const;
  void load_from(rdb::ModuleInput& in);

 private:
  struct Mark;
  struct Table;

  Table first_table() const;
  Table last_table() const;
  std::optional<size_t> find_from_newest(const Mark& mark, uint8_t content) const;
  bool kick_into(const Table& table, const Mark& mark);
  bool move_to_older_tables(const Table& table);
  void drop_spare_tables();
};

}  // namespace rk
