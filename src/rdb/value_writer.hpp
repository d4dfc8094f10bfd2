// Writes a value in the oldest encoding that holds all of it.
#pragma once

#include <memory>

#include "rdb/output.hpp"
#include "redkite/types/stream.hpp"

namespace rk::rdb {

Code code_for(const Entry& entry, IdempotencyLimits defaults);
int first_version_with(Code code);

// What follows the code and the key. The value may be frozen for someone else meanwhile.
void write_value(Output& out, Code code, const Entry& entry);

// The same in slices, for a boxed value, as it was when this was made.
class SlicedValue {
 public:
  SlicedValue(Code code, const Entry& entry);

  // Returns whether more remains.
  bool write_some(Output& out);
  size_t preserved_bytes() const { return frozen_->preserved_bytes(); }

 private:
  bool write_some_of_stream(Output& out, bool is_first);

  Code code_;
  Type type_;
  UnixMs base_deadline_;
  std::unique_ptr<Frozen> frozen_;
  StreamId first_id_;
  bool started_ = false;
};

}  // namespace rk::rdb
