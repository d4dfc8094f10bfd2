#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

inline Result<int> parse_database(const Call& call, std::string_view text) {
  const int64_t db = RK_TRY(parse_integer_between(text, INT32_MIN, INT32_MAX));
  if (db < 0 || db >= call.keyspace().database_count()) return err::kBadDatabase;
  return static_cast<int>(db);
}

}  // namespace rk
