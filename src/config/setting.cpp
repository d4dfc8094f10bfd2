#include "redkite/config/setting.hpp"

#include <stdexcept>

#include "config/words.hpp"
#include "redkite/base/text.hpp"

namespace rk {

AnySetting* Settings::find(std::string_view name) const {
  for (AnySetting* setting : all_) {
    for (std::string_view known : split_at_spaces(setting->spec().names)) {
      if (equals_ignoring_case(known, name)) return setting;
    }
  }
  return nullptr;
}

AnySetting::AnySetting(Settings* owner, const SettingSpec& spec) : spec_(spec) {
  owner->all_.push_back(this);
}

AnySetting::~AnySetting() = default;

void AnySetting::on_change(ApplyStep step) const { steps_.push_back(std::move(step)); }

Objection AnySetting::apply() const {
  for (const ApplyStep& step : steps_) {
    if (Objection objection = step()) return objection;
  }
  return {};
}

void AnySetting::start_at_default() {
  if (const Objection objection = parse(spec_.default_text)) {
    throw std::logic_error("bad default for " + std::string(name()) + ": " + *objection);
  }
  printed_default_ = print();
}

}  // namespace rk
