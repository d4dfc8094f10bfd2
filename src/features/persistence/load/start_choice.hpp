// Whether a start loads the snapshot file or the AOF. Each can record that it holds all the data of the
// other, by naming the other's fingerprint: the snapshot in an aux field, and the AOF in a note of its
// manifest. Any later write changes a fingerprint, and so voids that record. docs/architecture/aof.md has the
// argument.
#pragma once

#include <string_view>

#include "features/persistence/aof/aof_folder.hpp"

namespace rk {

struct Config;

// The snapshot's field.
inline constexpr std::string_view kHoldsAofField = "redkite-holds-aof";

struct StartChoice {
  enum class Source { kNothing, kDump, kAof };

  Source source = Source::kNothing;
  // Whether the data in use includes that file's. If not, the file is set aside rather than replaced.
  bool includes_dump = false;
  bool includes_aof = false;
};

// Logs the reason if the choice is not what `appendonly` alone would suggest.
StartChoice choose_source(const Config& config, const Path& dump, const AofFolder& aof);

}  // namespace rk
