#include "redkite/config/setting.hpp"

#include <stdexcept>

#include "redkite/base/check.hpp"
#include "redkite/base/text.hpp"

namespace rk {

AnySetting* Settings::find(std::string_view name) const {
  const auto found = by_name_.find(lowercase(name));
  return found == by_name_.end() ? nullptr : found->second;
}

AnySetting::AnySetting(Settings* owner, const SettingSpec& spec) : spec_(spec) {
  RK_CHECK(spec.names == lowercase(spec.names) && spec.domain.min <= spec.domain.max);
  owner->all_.push_back(this);
  for (const std::string_view name : name_and_aliases()) {
    const bool is_new = owner->by_name_.emplace(name, this).second;
    RK_CHECK(is_new);
  }
}

AnySetting::~AnySetting() = default;

std::vector<std::string_view> AnySetting::name_and_aliases() const { return split_at(spec_.names, " "); }

void AnySetting::on_change(ApplyStep step) const { steps_.push_back(std::move(step)); }

SettingError AnySetting::apply() const {
  for (const ApplyStep& step : steps_) {
    if (SettingError error = step()) return error;
  }
  return {};
}

void AnySetting::start_at_default() {
  if (const SettingError error = parse(spec_.default_text)) {
    throw std::logic_error("bad default for " + std::string(name()) + ": " + *error);
  }
}

}  // namespace rk
