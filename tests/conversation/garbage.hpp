#pragma once

#include "redkite/storage/garbage.hpp"

namespace rk::test {

inline void collect_garbage() {
  while (garbage::collect_some()) continue;
}

}  // namespace rk::test
