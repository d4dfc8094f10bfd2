// Takes from a document what its index's schema asks for.
#pragma once

#include <string>
#include <vector>

#include "features/search/expression/expression.hpp"
#include "features/search/index/stored_document.hpp"

namespace rk::search {

// A copy of one field's values. A hash has at most one, and a JSON document any number.
struct FieldValues {
  bool operator==(const FieldValues&) const = default;

  void clear();
  void add_text(std::string_view text) {
    bytes += text;
    ends.push_back(bytes.size());
  }
  std::string_view text(size_t number) const {
    const size_t start = number == 0 ? 0 : ends[number - 1];
    return std::string_view(bytes).substr(start, ends[number] - start);
  }

  bool is_present = false;
  std::string bytes;            // Texts, tags or vectors, back to back.
  std::vector<size_t> ends;     // Of the texts or tags.
  std::vector<double> numbers;  // Numbers, or the geohashes of places.
};

struct DocumentValues {
  void clear();

  std::vector<FieldValues> fields;  // As in the schema.
  Language language = Language::kEnglish;
  float score = 1;
  // Of the first field with a value that does not suit its type.
  Status failure;
  size_t failed_field = 0;
};

// It dies with any change to the definition.
class DocumentReader {
 public:
  enum class Vectors : uint8_t { kRead, kSkip };

  explicit DocumentReader(const Definition& definition);

  bool passes_filter(const StoredDocument& document);
  // A failure does not keep it from reading the other fields.
  void read(const StoredDocument& document, Vectors vectors, DocumentValues& values) const;
  Status read_field(const StoredDocument& document, size_t number, FieldValues& values) const;
  Language language_of(const StoredDocument& document) const;
  std::optional<std::string> payload_of(const StoredDocument& document) const;

 private:
  const Definition& definition_;
  std::vector<Selector> fields_;
  std::optional<Selector> language_;
  std::optional<Selector> score_;
  std::optional<Selector> payload_;
  std::optional<expression::Expression> filter_;
  std::vector<Selector> filter_properties_;
  expression::Workspace workspace_;
};

}  // namespace rk::search
