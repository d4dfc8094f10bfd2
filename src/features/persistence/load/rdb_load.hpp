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
