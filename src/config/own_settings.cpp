#include "redkite/config/own_settings.hpp"

#include "redkite/base/check.hpp"

namespace rk {
namespace {

bool any_is_made = false;

}  // namespace

std::vector<AllOwnSettings::Maker>& AllOwnSettings::makers() {
  static std::vector<Maker> enlisted;
  return enlisted;
}

size_t AllOwnSettings::enlist(Maker maker) {
  RK_CHECK(!any_is_made);
  makers().push_back(maker);
  return makers().size() - 1;
}

AllOwnSettings::AllOwnSettings(Settings* owner) {
  any_is_made = true;
  const size_t first = owner->all().size();
  for (const Maker maker : makers()) made_.push_back(maker(owner));
  owner->sort_by_name_from(first);  // The order of enlisting is the linker's.
}

}  // namespace rk
