// Writes what write_value would, a slice at a time, while commands go on changing the value.
#pragma once

#include <memory>

#include "rdb/output.hpp"
#include "redkite/storage/record.hpp"

namespace rk::rdb {

class SlicedValue {
 public:
  virtual ~SlicedValue() = default;

  // Returns whether more remains.
  virtual bool write_some(Output& out) = 0;
  // Memory spent on old content that has not been written yet.
  virtual size_t preserved_bytes() const = 0;
  // These bytes of the entry's value are about to change in place.
  virtual void preserve(const Entry& /*entry*/, size_t /*offset*/, size_t /*count*/) {}
  // The entry is about to change in any way, or go.
  virtual void let_go_of(const Entry& /*entry*/) {}
};

// A box is frozen as it is now. A string is read in place, uncompressed, and must hear of its changes.
std::unique_ptr<SlicedValue> slice_value(Code code, const Entry& entry);

}  // namespace rk::rdb
