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
};

// Keeps a boxed value as it is now.
std::unique_ptr<SlicedValue> slice_value(Code code, const Entry& entry);

}  // namespace rk::rdb
