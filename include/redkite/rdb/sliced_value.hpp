// Writes what ValueFormat::save would, a slice at a time, while commands go on changing the value.
#pragma once

#include <memory>

#include "redkite/rdb/output.hpp"
#include "redkite/storage/record.hpp"

namespace rk::rdb {

class SlicedValue {
 public:
  virtual ~SlicedValue() = default;

  // Returns whether more remains.
  virtual bool write_some(Output& out) = 0;
};

}  // namespace rk::rdb
