#include "features/search/index/document_reader.hpp"

#include <cmath>

#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/numbers.hpp"
#include "types/geo/geohash.hpp"

namespace rk::search {
namespace {

// "longitude,latitude"
Status add_place(FieldValues& values, std::string_view text) {
  static constexpr Error kMalformed{"SEARCH_PARSE_ARGS Invalid geo string"};
  const size_t end = text.find_first_of(", ");
  const size_t start = text.find_first_not_of(' ', end + 1);
  if (end == std::string_view::npos || start == std::string_view::npos) return kMalformed;
  const std::optional<double> longitude = to_double(text.substr(0, end));
  const std::optional<double> latitude = to_double(text.substr(start));
  if (!longitude || !latitude) return kMalformed;
  if (!geo::can_be_indexed({*longitude, *latitude}))
    return fail("SEARCH_GEO_COORDINATES_INVALID Invalid geo coordinates: {:f}, {:f}", *longitude, *latitude);
  values.numbers.push_back(geo::score_of({*longitude, *latitude}));
  return kOk;
}

Status add_hash_value(const Field& field, FieldValues& values, std::string_view text) {
  switch (field.type) {
    case FieldType::kText:
    case FieldType::kTag:
      values.add_text(text);
      break;
    case FieldType::kNumeric: {
      const std::optional<double> number = to_double(text);
      if (!number) return fail("SEARCH_NUMERIC_VALUE_INVALID Invalid numeric value: '{:.256}'", text);
      values.numbers.push_back(*number);
      break;
    }
    case FieldType::kGeo:
      return add_place(values, text);
    case FieldType::kVector:
      if (const size_t size = field.vector.space.vector_bytes(); text.size() != size) {
        return fail(
            "SEARCH_VECTOR_BLOB_SIZE_MISMATCH Could not add vector with blob size {} (expected size {})",
            text.size(), size);
      }
      values.bytes = text;
      break;
    case FieldType::kGeoshape:
      break;
  }
  return kOk;
}

Status add_json_vector(const vectors::Space& space, FieldValues& values, json::Value array) {
  static constexpr Error kEmpty{"SEARCH_VALUE_BAD Empty array for vector field on JSON document"};
  if (array.empty()) return kEmpty;
  const size_t start = values.bytes.size();
  for (json::Items items(array); items.next();) {
    const json::Value element = items.value();
    if (vectors::is_integer(space.type) ? !element.is(json::Kind::kInteger) : !element.is_number())
      return fail("SEARCH_GENERIC Invalid vector element at index {}", items.index());
    vectors::append_element(values.bytes, space.type, element.as_double());
  }
  if (values.bytes.size() - start == space.vector_bytes()) return kOk;
  return fail("SEARCH_VECTOR_LEN_BAD Invalid vector length. Expected {}, got {}", space.dimension,
              array.size());
}

// One of several matches, or an element of the only match.
Status add_json_item(const Field& field, FieldValues& values, json::Value item) {
  static constexpr Error kNotText{"SEARCH_VALUE_BAD TEXT/TAG fields can only contain strings or nulls"};
  static constexpr Error kNotNumber{"SEARCH_VALUE_BAD NUMERIC fields can only contain numeric or nulls"};
  static constexpr Error kNotVector{"SEARCH_VALUE_BAD VECTOR fields can only contain arrays or nulls"};
  if (item.is(json::Kind::kNull) || field.type == FieldType::kGeoshape) return kOk;
  if (field.type == FieldType::kVector)
    return item.is(json::Kind::kArray) ? add_json_vector(field.vector.space, values, item) : kNotVector;
  if (field.type == FieldType::kNumeric) {
    if (!item.is_number()) return kNotNumber;
    values.numbers.push_back(item.as_double());
    return kOk;
  }
  if (field.type == FieldType::kTag && item.is(json::Kind::kBoolean))
    return add_hash_value(field, values, item.as_bool() ? "true" : "false");
  if (!item.is(json::Kind::kString)) return kNotText;
  std::string room;
  return add_hash_value(field, values, item.as_text(room));
}

Status check_lone_json_value(FieldType type, json::Value value) {
  const auto refuse = [](std::string_view why) {
    return fail("SEARCH_JSON_TYPE_INVALID Invalid JSON type: {}", why);
  };
  if (type == FieldType::kGeoshape) return kOk;
  if (value.is(json::Kind::kObject)) return refuse("Object type can represent only GEOMETRY fields");
  if (value.is(json::Kind::kBoolean) && type != FieldType::kTag)
    return refuse("Boolean type can be represent only TAG field");
  if (value.is_number() && type != FieldType::kNumeric)
    return refuse("Numeric type can represent only NUMERIC field");
  if (value.is(json::Kind::kString) && (type == FieldType::kNumeric || type == FieldType::kVector))
    return refuse("String type can represent only TEXT, TAG, GEO or GEOMETRY field");
  return kOk;
}

Status add_lone_json_match(const Field& field, FieldValues& values, json::Value match) {
  RK_TRY(check_lone_json_value(field.type, match));
  if (!match.is(json::Kind::kArray)) return add_json_item(field, values, match);
  const bool is_one_vector =
      field.type == FieldType::kVector &&
      (!field.vector.is_multi_valued || match.empty() || !match.element(0)->is_container());
  if (is_one_vector) return add_json_item(field, values, match);
  for (json::Items items(match); items.next();) RK_TRY(add_json_item(field, values, items.value()));
  return kOk;
}

Status add_json_matches(const Field& field, FieldValues& values, const json::Path& path, json::Value root) {
  static constexpr Error kTooMuch{"SEARCH_LIMIT_OVER The path's matches are far larger than the document"};
  const size_t most_bytes = most_match_bytes(root);
  size_t bytes = 0;
  // The first match is held back until it is known whether another follows.
  json::Value first;
  size_t count = 0;
  Status status;
  RK_TRY(path.walk(root, [&](const json::Match& match) {
    if (++count == 1) first = match.value;
    if (count == 2) status = add_json_item(field, values, first);
    if (count >= 2 && status.ok()) status = add_json_item(field, values, match.value);
    if (count >= 2) bytes += match.value.packed_bytes();
    if (bytes > most_bytes) status = kTooMuch;
    return status.ok();
  }));
  values.is_present = count > 0;
  return count == 1 ? add_lone_json_match(field, values, first) : status;
}

std::optional<Selector> selector_for(const Definition& definition, const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  return Selector::at_path(definition, *name);
}

}  // namespace

void FieldValues::clear() {
  is_present = false;
  memory::reset_scratch(bytes);
  memory::reset_scratch(ends);
  memory::reset_scratch(numbers);
}

void DocumentValues::clear() {
  for (FieldValues& field : fields) field.clear();
  failure = kOk;
}

DocumentReader::DocumentReader(const Definition& definition)
    : definition_(definition),
      language_(selector_for(definition, definition.language_field)),
      score_(selector_for(definition, definition.score_field)),
      payload_(selector_for(definition, definition.payload_field)) {
  for (const Field& field : definition.fields) fields_.emplace_back(definition, field.name);
  if (!definition.filter) return;
  filter_ = expression::Expression::parse(*definition.filter).take();
  for (const std::string& name : filter_->properties()) filter_properties_.emplace_back(definition, name);
}

bool DocumentReader::passes_filter(const StoredDocument& document) {
  if (!filter_) return true;
  workspace_.clear();
  const std::span<expression::Value> values =
      workspace_.arena.allocate<expression::Value>(filter_properties_.size());
  for (size_t number = 0; number < values.size(); ++number) {
    const Selector& property = filter_properties_[number];
    values[number] = property.path() == "__key"
                         ? expression::Value::of(document.entry().key())
                         : document.value_of(property, JsonForm::kFirstMatch, workspace_.arena);
  }
  Result<expression::Value> verdict = filter_->evaluate(values, workspace_);
  return verdict.ok() && expression::is_true(*verdict);
}

Status DocumentReader::read_field(const StoredDocument& document, size_t number, FieldValues& values) const {
  const Field& field = definition_.fields[number];
  if (definition_.source == Source::kJson)
    return add_json_matches(field, values, *fields_[number].json_path(), document.json_root());
  const std::optional<StoredText> text = document.hash_field(field.path);
  values.is_present = text.has_value();
  return text ? add_hash_value(field, values, *text) : kOk;
}

void DocumentReader::read(const StoredDocument& document, Vectors vectors, DocumentValues& values) const {
  values.fields.resize(fields_.size());
  for (size_t number = 0; number < fields_.size(); ++number) {
    if (vectors == Vectors::kSkip && definition_.fields[number].type == FieldType::kVector) continue;
    Status status = read_field(document, number, values.fields[number]);
    if (status.ok() || !values.failure.ok()) continue;
    values.failure = std::move(status);
    values.failed_field = number;
  }

  values.language = language_of(document);
  values.score = static_cast<float>(definition_.score);
  if (score_) {
    expression::Arena arena;
    const std::optional<double> score =
        expression::to_number(document.value_of(*score_, JsonForm::kFirstMatch, arena));
    if (score && std::isfinite(static_cast<float>(*score))) values.score = static_cast<float>(*score);
  }
}

Language DocumentReader::language_of(const StoredDocument& document) const {
  if (!language_) return definition_.language;
  expression::Arena arena;
  const expression::Value name = document.value_of(*language_, JsonForm::kFirstMatch, arena);
  return name.is_text() ? find_language(name.text()).value_or(definition_.language) : definition_.language;
}

std::optional<std::string> DocumentReader::payload_of(const StoredDocument& document) const {
  if (!payload_) return std::nullopt;
  expression::Arena arena;
  const expression::Value payload = document.value_of(*payload_, JsonForm::kFirstMatch, arena);
  if (!payload.is_text()) return std::nullopt;
  return std::string(payload.text());
}

}  // namespace rk::search
