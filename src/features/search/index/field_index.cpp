#include "features/search/index/field_index.hpp"

#include "features/search/text/folding.hpp"
#include "redkite/base/memory/scratch.hpp"

namespace rk::search {
namespace {

std::string_view without_outer_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

void collect_tags(const Field& field, const FieldValues& values, TermBatch& batch) {
  std::string folded_tag;
  const auto add = [&](std::string_view tag) {
    if (tag.empty() && !field.indexes_empty) return;
    folded_tag.clear();
    if (!field.is_case_sensitive) append_folded(folded_tag, tag);
    batch.add(field.is_case_sensitive ? tag : folded_tag);
  };
  for (size_t number = 0; number < values.ends.size(); ++number) {
    const std::string_view text = values.text(number);
    if (field.separator == '\0') {
      add(text);
      continue;
    }
    for (size_t start = 0; start <= text.size();) {
      const size_t end = std::min(text.find(field.separator, start), text.size());
      add(without_outer_space(text.substr(start, end - start)));
      start = end + 1;
    }
  }
}

}  // namespace

void Failures::record(std::string_view key, const Status& failure) {
  ++count;
  last_error = failure.error().text;
  last_key = key;
}

FieldIndex::FieldIndex(const Field& field) {
  if (field.type == FieldType::kVector)
    vectors_ = std::make_unique<vectors::VectorIndex>(field.vector.space, field.vector.graph);
}

void FieldIndex::update(const Field& field, DocId doc, const FieldValues& old_values,
                        const FieldValues& new_values) {
  if (field.indexes_missing && !new_values.is_present) {
    missing_.change(doc);
  } else {
    missing_.erase(doc);
  }
  switch (field.type) {
    case FieldType::kTag:
      if (field.is_indexed) update_tags(field, doc, old_values, new_values);
      [[fallthrough]];
    case FieldType::kText:
      if (field.is_sortable) update_sort_text(field, doc, new_values);
      break;
    case FieldType::kNumeric:
    case FieldType::kGeo:
      numbers_.update(doc, old_values.numbers, new_values.numbers);
      break;
    case FieldType::kVector:
      if (new_values.bytes.empty()) {
        vectors_->remove(doc);
      } else {
        vectors_->set(doc, new_values.bytes);
      }
      break;
    case FieldType::kGeoshape:
      break;
  }
}

void FieldIndex::remove(const Field& field, DocId doc, const FieldValues& old_values) {
  update(field, doc, old_values, {.is_present = true});
}

void FieldIndex::update_tags(const Field& field, DocId doc, const FieldValues& old_values,
                             const FieldValues& new_values) {
  // Kept between calls only to spare allocations.
  static TermBatch old_tags;
  static TermBatch new_tags;
  collect_tags(field, old_values, old_tags);
  collect_tags(field, new_values, new_tags);
  tags_.update(doc, old_tags, new_tags);
  old_tags.clear();
  new_tags.clear();
}

void FieldIndex::update_sort_text(const Field& field, DocId doc, const FieldValues& values) {
  if (const std::string* old = sort_texts_.find(doc)) sort_text_bytes_ -= memory::heap_bytes_of(*old);
  if (values.ends.empty()) return sort_texts_.erase(doc);
  std::string text = field.sorts_as_written ? std::string(values.text(0)) : folded(values.text(0));
  text.shrink_to_fit();
  sort_text_bytes_ += memory::heap_bytes_of(text);
  sort_texts_.change(doc).swap(text);
}

bool FieldIndex::release_some() {
  return tags_.release_some() && numbers_.release_some() && missing_.release_some() &&
         sort_texts_.release_some() && (vectors_ == nullptr || !vectors_->release_some());
}

}  // namespace rk::search
