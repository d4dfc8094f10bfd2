#include "features/acl/absent_names.hpp"

#include <algorithm>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr std::string_view kAbsentCommands =
    // Redis's core.
    "backup cluster|syncslots module|load module|loadex module|unload pfdebug pfselftest sentinel trimslots "
    // Its filters.
    "bf.debug cf.compact cf.debug "
    // Valkey's.
    "client|capa client|import-source cluster|cancelslotmigrations cluster|flushslot "
    "cluster|getslotmigrations cluster|migrateslots clusterscan commandlog script|show "
    // A build without JSON lacks these.
    "vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim "
    // A build without Lua lacks these.
    "eval eval_ro evalsha evalsha_ro fcall fcall_ro function script";

// These count only while we have no command that starts so. Then a misspelling cannot leave anything allowed.
constexpr std::string_view kAbsentPrefixes = "json. ft. _ft. search. timeseries. cf. cms. topk. tdigest.";

constexpr std::string_view kAbsentCategories = "json search cuckoo cms topk tdigest";

bool is_listed(std::string_view list, std::string_view name) {
  return std::ranges::count(split_at(list, " "), lowercase(name)) > 0;
}

}  // namespace

bool is_absent_command(std::string_view name, CommandTable& commands) {
  const std::string_view container = name.substr(0, name.find('|'));
  const std::string_view prefix = name.substr(0, name.find('.') + 1);
  return is_listed(kAbsentCommands, name) ||
         (is_listed(kAbsentPrefixes, prefix) && !commands.has_prefix(prefix)) ||
         (is_listed(kAbsentCommands, container) && commands.find_row(container) == nullptr);
}

bool is_absent_category(std::string_view name) { return is_listed(kAbsentCategories, name); }

}  // namespace rk
