// Loads an RDB into a keyspace of its own, so that the server's data stays as it is until `install`.
//
// The constructor aside, these throw rdb::FormatError, which names the offset and the key. After that only
// destruction may follow.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "features/persistence/durability.hpp"

namespace rk {

class RdbLoad {
 public:
  // The size, if known, bounds the room that the file's own hints may reserve.
  RdbLoad(Engine& engine, RdbUse use, uint64_t size_bytes = 0);
  ~RdbLoad();

  // For bytes that arrive in pieces of any size: feed them all, then call end_input.
  void feed(std::string_view bytes);
  void end_input();
  // Fed bytes that wait for the end of a value. After dropping them, go on from their start with read_some.
  size_t unread_bytes() const;
  void drop_unread();

  // From now on the RDB is only checked: the keys so far and those to come are freed, and it cannot install.
  void discard_keys();
  bool discards_keys() const;

  // For bytes that are all there. Reads about `budget_bytes` from the start of `rest`, and gives how many.
  size_t read_some(std::string_view rest, size_t budget_bytes);
  bool done() const;

  // Replaces all keys and function libraries, and passes on the aux fields. Call once, between commands,
  // when done. For kReplica it also starts the AOF afresh.
  void install();

  uint64_t loaded_keys() const;
  uint64_t expired_keys() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rk
