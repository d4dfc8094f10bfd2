#include "features/search/aggregate/steps/layout.hpp"

namespace rk::search::aggregate {

std::optional<Slot> Layout::find(std::string_view name) const {
  for (Slot slot = 0; slot < properties.size(); ++slot) {
    if (properties[slot].name == name && slot != whole_document) return slot;
  }
  return std::nullopt;
}

void Layout::list_fields(Row row, std::vector<Value>& fields) const {
  const Row parts = whole_document && row[*whole_document].has_items() ? row[*whole_document].items() : Row();
  const auto shows = [&](Slot slot) {
    return properties[slot].origin != Property::Origin::kHidden && !row[slot].is_missing();
  };
  fields.clear();
  for (Slot slot = 0; slot < properties.size(); ++slot) {
    if (!shows(slot)) continue;
    fields.push_back(Value::of(properties[slot].name));
    fields.push_back(row[slot]);
    for (size_t i = 0; i < parts.size() && properties[slot].origin != Property::Origin::kFinal; i += 2) {
      if (parts[i].text() == properties[slot].name) fields.back() = parts[i + 1];
    }
  }
  for (size_t i = 0; i < parts.size(); i += 2) {
    const auto slot = find(parts[i].text());
    if (slot && shows(*slot)) continue;
    fields.push_back(parts[i]);
    fields.push_back(parts[i + 1]);
  }
}

}  // namespace rk::search::aggregate
