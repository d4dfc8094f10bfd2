#include "features/search/schema/definition.hpp"

#include <algorithm>

#include "types/json/path/path.hpp"

namespace rk::search {

const Field* Definition::find_field(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

Status Definition::add_field(Field field) {
  if (find_field(field.name) != nullptr) return fail("{} - {}", kDuplicateField, field.name);
  if (fields.size() == kMostFields)
    return fail("SEARCH_LIMIT_OVER Schema is limited to {} fields", kMostFields);
  if (field.is_indexed_text()) {
    const size_t number = std::ranges::count_if(fields, &Field::is_indexed_text);
    if (number == kMostTextFields)
      return fail("SEARCH_LIMIT_OVER Schema is limited to {} TEXT fields", kMostTextFields);
    field.text_number = number;
    // Redis widens its own index beyond this many.
    constexpr size_t kMostNarrowTextFields = 32;
    has_wide_schema |= number >= kMostNarrowTextFields && keeps_fields;
  }
  if (source == Source::kJson) {
    Result<json::Path> path = json::Path::compile(field.path);
    if (!path.ok()) {
      return fail("SEARCH_PATH_BAD Invalid JSONPath '{}' in attribute '{}' in index '{}'", field.path,
                  field.name, name);
    }
    field.vector.is_multi_valued = !path->is_definite();
  }
  fields.push_back(std::move(field));
  return kOk;
}

}  // namespace rk::search
