// Turns keys into the bytes of an RDB file, in the lowest version that holds them all.
//
// A file is sequential, but a large value is written in slices, and keys that are about to change cannot wait
// for it. Their records are held back until it is complete. The caller may take those away meanwhile, to keep
// them on disk, and bring them back before the end: the order of a file's records does not matter.
#pragma once

#include <memory>
#include <span>

#include "redkite/base/function_ref.hpp"
#include "redkite/rdb/value_format.hpp"
#include "redkite/storage/record.hpp"

namespace rk::rdb {

class FileWriter {
 public:
  struct DatabaseSize {
    size_t keys = 0;
    size_t timed_keys = 0;
  };
  struct Plan {
    size_t most_compressed_bytes = 0;  // Longer strings are written as they are.
    bool checksum = true;
    const ValueFormats* formats = nullptr;
    AuxFields aux;
    std::vector<std::string> functions;
    std::vector<DatabaseSize> sizes;
  };

  // What a record says of a key besides its name and value.
  struct KeyFacts {
    int db;
    UnixMs deadline;
    KeyUse use;
  };
  using Take = FunctionRef<void(std::string_view)>;

  explicit FileWriter(Plan plan);
  ~FileWriter();

  // Both are done with the entry when they return. The second freezes a large value for `write_some`.
  void add(const Entry& entry, const KeyFacts& facts);
  void add_in_slices(const Entry& entry, const KeyFacts& facts);
  // Raises the version for a key that will be added later. Before the first bytes go, that saves revising
  // them.
  void raise_version_for(const Entry& entry);
  bool has_unwritten_values() const;
  void write_some();
  bool is_inside_value() const;

  // Each of these two passes on a stream of whole records of its own, which `bring_back` must get in the end.
  size_t held_back_bytes() const;
  void set_records_aside(Take take);
  // A slice of a large value that has to wait for another.
  bool has_value_to_set_aside() const;
  bool is_inside_value_aside() const;
  void set_value_aside(Take take);
  // Once no key will be added and no value is unwritten. One stream after the other, in pieces of any size.
  void bring_back(std::string_view bytes);

  // Reads a slice of an unwritten value and forgets it. Nothing but more of this may follow.
  void discard_some();
  // No key may follow, and no value be unwritten.
  void finish();

  size_t ready_bytes() const;
  // Passes on the next few hundred kilobytes of those that are ready.
  void drain_some(Take take);
  // All the encoded bytes that wait here, ready or not.
  size_t held_bytes() const;

  // What the file must start with, if the keys raised the version after its first bytes had gone. The
  // checksum allows for that.
  std::optional<std::string> revised_header() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rk::rdb
