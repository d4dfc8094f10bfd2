// What the slots of a row are called.
#pragma once

#include <optional>
#include <string>

#include "features/search/aggregate/steps/table.hpp"

namespace rk::search::aggregate {

struct Property {
  enum class Origin : uint8_t {
    kHidden,    // No reply shows it by this name.
    kSortable,  // Taken from the index, because a step reads it. LOAD replaces it with the stored value.
    kLoaded,    // LOAD * replaces it with the text that is stored under its name.
    kFinal,
  };

  std::string name;
  Origin origin;
};

struct Layout {
  std::optional<Slot> find(std::string_view name) const;
  // Sets `fields` to the names and values that a row shows, in turn.
  void list_fields(Row row, std::vector<Value>& fields) const;

  std::vector<Property> properties;
  std::optional<Slot> whole_document;  // After LOAD *, this slot has a map.
};

}  // namespace rk::search::aggregate
