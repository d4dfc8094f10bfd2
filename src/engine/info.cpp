#include "redkite/engine/info.hpp"

#include <algorithm>

#include "redkite/base/text.hpp"

namespace rk {

Info::Info(Argv section_names) : section_names_(section_names), wants_default_(section_names.empty()) {
  for (const std::string_view name : section_names) {
    const bool is_all = equals_ignoring_case(name, "all") || equals_ignoring_case(name, "everything");
    if (is_all) wanted_.set();
    if (is_all || equals_ignoring_case(name, "default")) wants_default_ = true;
    for (size_t section = 0; section < kTitles.size(); ++section) {
      if (equals_ignoring_case(name, kTitles[section])) wanted_.set(section);
    }
  }
  if (wants_default_) wanted_ |= decltype(wanted_)().set().reset(kCommandStats).reset(kLatencyStats);
}

bool Info::wants_own(std::string_view title) const {
  const auto is_title = [title](std::string_view name) { return equals_ignoring_case(name, title); };
  return wants_default_ || std::ranges::any_of(section_names_, is_title);
}

}  // namespace rk
