// Turns keys into the bytes of an RDB file, in the lowest version that holds them all.
//
// A file is sequential, but a large value is written in slices, and other keys cannot wait for it. Their
// records are held back until it is complete.
#pragma once

#include <memory>
#include <span>

#include "redkite/base/function_ref.hpp"
#include "redkite/rdb/format.hpp"
#include "redkite/storage/record.hpp"
#include "types/stream/idempotency.hpp"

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
    IdempotencyLimits stream_defaults;
    AuxFields aux;
    std::vector<std::string> functions;
    std::vector<DatabaseSize> sizes;
  };

  explicit FileWriter(Plan plan);
  ~FileWriter();

  // Both are done with the entry when they return. The second freezes a large value for `write_some`.
  void add(int db, const Entry& entry, KeyUse use);
  void add_in_slices(int db, const Entry& entry, KeyUse use);
  // `write_some` reads this string in place, so call one of the other two before any of it changes.
  void borrow_string(int db, const Entry& entry, KeyUse use);
  void copy_borrowed_part(const Entry& entry, size_t offset, size_t count);
  void copy_borrowed(const Entry& entry);
  // Raises the version for a key that will be added later. Before the first bytes go, that saves revising
  // them.
  void raise_version_for(const Entry& entry);
  bool has_unwritten_values() const;
  void write_some();
  // No key may follow, and no value be unwritten.
  void finish();

  size_t ready_bytes() const;
  // Passes on the next few hundred kilobytes of those that are ready.
  void drain_some(FunctionRef<void(std::string_view)> take);
  // All the memory that waits here, ready or not.
  size_t held_bytes() const;

  // What the file must start with, if the keys raised the version after its first bytes had gone. The
  // checksum allows for that.
  std::optional<std::string> revised_header() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rk::rdb
