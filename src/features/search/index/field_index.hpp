// What an index keeps of one field, apart from its words.
#pragma once

#include <memory>
#include <string>

#include "features/search/index/column.hpp"
#include "features/search/index/document_reader.hpp"
#include "features/search/index/number_index.hpp"
#include "features/search/index/term_dictionary.hpp"

namespace rk::search {

// Documents that were left out of an index because a value did not suit its field.
struct Failures {
  void record(std::string_view key, const Status& failure);

  uint64_t count = 0;
  std::string last_error = "N/A";
  std::string last_key = "N/A";
};

class FieldIndex {
 public:
  explicit FieldIndex(const Field& field);

  // Those that do not suit the field's type stay empty.
  const TermDictionary& tags() const { return tags_; }
  const NumberIndex& numbers() const { return numbers_; }
  const DocSet& missing() const { return missing_; }
  const Column<std::string>& sort_texts() const { return sort_texts_; }
  // Null unless it is a vector field.
  const vectors::VectorIndex* vectors() const { return vectors_.get(); }
  size_t sort_text_bytes() const { return sort_texts_.memory_bytes() + sort_text_bytes_; }

  // The old values are those that the document was last given, or more. Old vectors are not needed.
  void update(const Field& field, DocId doc, const FieldValues& old_values, const FieldValues& new_values);
  void remove(const Field& field, DocId doc, const FieldValues& old_values);

  bool release_some();

  Failures failures;

 private:
  void update_tags(const Field& field, DocId doc, const FieldValues& old_values,
                   const FieldValues& new_values);
  void update_sort_text(const Field& field, DocId doc, const FieldValues& values);

  TermDictionary tags_;
  NumberIndex numbers_;
  DocSet missing_;
  Column<std::string> sort_texts_;
  size_t sort_text_bytes_ = 0;
  std::unique_ptr<vectors::VectorIndex> vectors_;
};

}  // namespace rk::search
