#include "redkite/config/own_settings.hpp"

#include <map>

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
  // The order of enlisting is the linker's. CONFIG GET and the reference page need one that stays the same.
  std::map<std::string_view, size_t> by_first_name;
  for (size_t index = 0; index < makers().size(); ++index) {
    Settings trial;
    const auto made = makers()[index](&trial);
    RK_CHECK(!trial.all().empty());
    by_first_name.emplace(trial.all().front()->name(), index);
  }
  RK_CHECK(by_first_name.size() == makers().size());
  made_.resize(makers().size());
  for (const auto& [name, index] : by_first_name) made_[index] = makers()[index](owner);
}

}  // namespace rk
