// Turns a value of any encoding into an entry.
#pragma once

#include "rdb/packed.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/stream/idempotency.hpp"

namespace rk::rdb {

class ValueReader {
 public:
  ValueReader(Family family, IdempotencyLimits defaults) : family_(family), defaults_(defaults) {}

  // The caller owns the entry. Null for an empty collection, which old servers could leave behind.
  Entry* read(Input& in, uint8_t code, std::string_view key, UnixMs deadline);

 private:
  template <class T, class Fill>
  Entry* build(Fill fill);
  template <class T, class Next>
  Entry* read_members(size_t count, Next next);
  template <class Next>
  Entry* read_sorted_set(size_t count, Next next);
  Entry* read_list(Input& in, uint8_t code);
  Entry* read_packed(Input& in, uint8_t code);
  Entry* read_timed_hash(Input& in);

  Family family_;
  IdempotencyLimits defaults_;
  std::string_view key_;
  UnixMs deadline_ = kNever;
  Texts texts_;
  std::vector<Element> batch_;
};

// The nine-letter name in a module type's ID.
std::string module_name(uint64_t id);

}  // namespace rk::rdb
