// Writes a value in the oldest encoding that holds all of it.
#pragma once

#include "rdb/output.hpp"
#include "redkite/storage/record.hpp"
#include "types/stream/idempotency.hpp"

namespace rk::rdb {

Code code_for(const Entry& entry, IdempotencyLimits defaults);
int first_version_with(Code code);

// What follows the code and the key. The value may be frozen for someone else meanwhile.
void write_value(Output& out, Code code, const Entry& entry);

// The parts of a list, set, sorted set or hash.
class CollectionWriter {
 public:
  CollectionWriter(Code code, const Entry& entry);

  void write_head(Output& out, size_t size) const {
    if (code_ == kTimedHash) out.fixed(base_deadline_);
    out.length(size);
  }
  void write_element(Output& out, const Element& element) const {
    if (code_ == kTimedHash)
      out.length(element.deadline == kNever ? 0 : element.deadline - base_deadline_ + 1);
    out.string(element.name);
    if (code_ == kSortedSet) out.fixed(load<double>(element.value.data()));
    if (code_ == kHash || code_ == kTimedHash) out.string(element.value);
  }

 private:
  Code code_;
  UnixMs base_deadline_;
};

}  // namespace rk::rdb
