#include "features/persistence/load/start_choice.hpp"

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

using Source = StartChoice::Source;

// Aux fields come first, and ones this short are stored as they are: the name, the value's length, the value.
bool dump_holds(const Path& dump, const std::string& aof_fingerprint) {
  const std::string field =
      fmt::format("{}{}{}", kHoldsAofField, static_cast<char>(aof_fingerprint.size()), aof_fingerprint);
  return sample_of(dump).head.find(field) != std::string::npos;
}

StartChoice choose_lone_aof(const Config& config, const AofFolder& aof) {
  if (!*config.appendonly && aof.notes().outdated) {
    log::warning(
        "Not loading the AOF: the data changed after it was switched off. `appendonly yes` loads it");
    return {};
  }
  if (!*config.appendonly) {
    log::warning(
        "Loading the AOF, which is the only data here. New writes are not logged: `appendonly` is off");
  }
  return {.source = Source::kAof, .includes_aof = true};
}

}  // namespace

StartChoice choose_source(const Config& config, const Path& dump, const AofFolder& aof) {
  const bool has_dump = exists(dump);
  if (!aof.has_data())
    return {.source = has_dump ? Source::kDump : Source::kNothing, .includes_dump = has_dump};
  if (!has_dump) return choose_lone_aof(config, aof);

  const bool aof_holds_dump = aof.notes().holds_dump == fingerprint_of({dump});
  const bool dump_holds_aof = dump_holds(dump, aof.fingerprint());
  const bool takes_aof = aof_holds_dump != dump_holds_aof ? aof_holds_dump : *config.appendonly;
  const std::string name = dump.filename();
  if (takes_aof != *config.appendonly) {
    log::warning("Loading {0}, which is newer than {1}. To load {1} instead, move {0} away",
                 takes_aof ? "the AOF" : name, takes_aof ? name : "the AOF");
  } else if (!aof_holds_dump && !dump_holds_aof) {
    log::warning("Nothing records whether {} or the AOF is newer. As `appendonly` is {}, {} is not loaded",
                 name, takes_aof ? "on" : "off", takes_aof ? name : "the AOF");
  }
  if (takes_aof) return {.source = Source::kAof, .includes_dump = aof_holds_dump, .includes_aof = true};
  return {.source = Source::kDump, .includes_dump = true, .includes_aof = aof_holds_dump && dump_holds_aof};
}

}  // namespace rk
