#include "features/search/index/stored_document.hpp"

#include "redkite/base/numbers.hpp"
#include "types/hash/hash.hpp"
#include "types/json/document.hpp"
#include "types/json/text/printer.hpp"
#include "types/json/text/strings.hpp"

namespace rk::search {
namespace {

using PartValue = expression::Value;

PartValue kept_text(std::string_view text, expression::Arena& arena) {
  return PartValue::of(text).kept_in(arena);
}

PartValue flat_value_of(json::Value value, expression::Arena& arena) {
  if (value.is(json::Kind::kNull)) return PartValue::null();
  if (value.is(json::Kind::kBoolean)) return PartValue::of_truth(value.as_bool());
  if (value.is_number()) return PartValue::of(value.as_double());
  std::string room;
  if (value.is_container()) return kept_text(json::to_json(value), arena);
  const std::string_view text = value.as_text(room);
  return room.empty() ? PartValue::of(text) : kept_text(text, arena);
}

PartValue expanded_value_of(json::Value value, expression::Arena& arena) {
  if (!value.is_container()) return flat_value_of(value, arena);
  const bool is_object = value.is(json::Kind::kObject);
  std::vector<PartValue> items;
  std::string room;
  for (json::Items each(value); each.next();) {
    if (is_object) items.push_back(kept_text(json::unquoted(each.name(), room), arena));
    items.push_back(expanded_value_of(each.value(), arena));
  }
  return PartValue::of_copied(is_object ? PartValue::Kind::kMap : PartValue::Kind::kArray, items, arena);
}

PartValue value_of_matches(std::span<const json::Value> matches, JsonForm form, expression::Arena& arena) {
  if (form == JsonForm::kFirstMatch) return flat_value_of(matches[0], arena);
  const bool is_list = matches[0].is(json::Kind::kArray) && !matches[0].empty();
  PartValue first_and_shown[2] = {flat_value_of(is_list ? *matches[0].element(0) : matches[0], arena)};
  if (form == JsonForm::kExpanded) {
    std::vector<PartValue> items;
    for (const json::Value& match : matches) items.push_back(expanded_value_of(match, arena));
    first_and_shown[1] = PartValue::of_copied(PartValue::Kind::kArray, items, arena);
  } else {
    std::string text;
    for (const json::Value& match : matches) {
      text += text.empty() ? '[' : ',';
      json::append_json(text, match);
    }
    first_and_shown[1] = kept_text(text + ']', arena);
  }
  return PartValue::of_copied(PartValue::Kind::kMatches, first_and_shown, arena);
}

}  // namespace

Selector::Selector(const Definition& definition, std::string_view name)
    : Selector(definition.source, definition.find_field(name), name) {}

Selector::Selector(Source source, const Field* field, std::string_view name)
    : field_(field), path_(field != nullptr ? field->path : name) {
  if (source != Source::kJson || (field == nullptr && !name.starts_with('$'))) return;
  if (Result<json::Path> path = json::Path::compile(path_); path.ok()) json_path_ = path.take();
}

bool StoredDocument::is_json() const { return entry_->type() == json::Document::kType; }

std::optional<StoredText> StoredDocument::hash_field(std::string_view name) const {
  const std::optional<Hash::Field> field = View<Hash>(&*entry_)->find(name);
  if (!field || field->deadline < now_) return std::nullopt;
  return field->value;
}

json::Value StoredDocument::json_root() const { return View<json::Document>(&*entry_)->root(); }

expression::Value StoredDocument::value_of(const Selector& selector, JsonForm form, Arena& arena) const {
  const Field* field = selector.field();
  if (!is_json()) {
    const std::optional<StoredText> text = hash_field(selector.path());
    if (!text) return {};
    const bool is_numeric = field != nullptr && field->type == FieldType::kNumeric;
    const std::optional<double> number = is_numeric ? to_double(*text) : std::nullopt;
    return number ? Value::of(*number) : kept_text(*text, arena);
  }
  if (selector.json_path() == nullptr) return {};
  if (form == JsonForm::kFirstMatch) {
    Result<std::optional<json::Value>> first = selector.json_path()->first_match(json_root());
    return first.ok() && *first ? flat_value_of(**first, arena) : Value();
  }
  std::vector<json::Value> matches;
  size_t bytes = 0;
  const size_t most_bytes = most_match_bytes(json_root());
  const Status status = selector.json_path()->walk(json_root(), [&](const json::Match& match) {
    matches.push_back(match.value);
    bytes += match.value.packed_bytes();
    return bytes <= most_bytes;
  });
  if (!status.ok() || bytes > most_bytes || matches.empty()) return {};
  // Redis shows a sortable field's lone value as it is, whatever the dialect.
  if (field != nullptr && field->is_sortable && matches.size() == 1 && !matches[0].is_container())
    return flat_value_of(matches[0], arena);
  return value_of_matches(matches, form, arena);
}

void StoredDocument::for_each_part(JsonForm form, Arena& arena,
                                   FunctionRef<void(std::string_view name, Value)> visit) const {
  if (!is_json()) {
    return View<Hash>(&*entry_)->for_each([&](const Element& field) {
      if (field.deadline >= now_) visit(field.name, Value::of(field.value));
    });
  }
  const json::Value root = json_root();
  if (form == JsonForm::kFirstMatch) return visit("$", Value::of(json::to_json(root)));
  visit("$", value_of_matches({&root, 1}, form, arena));
}

size_t most_match_bytes(json::Value root) { return 16 * root.document_bytes() + (size_t{1} << 20); }

}  // namespace rk::search
