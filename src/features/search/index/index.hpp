// One search index. It has exactly the hashes or JSON documents of database 0 that its definition accepts, as
// they are stored now, unless its Catalog is still building it.
//
// It keeps no copy of a document's terms. Instead it reads the old values just before a write, and compares
// them with the new ones just after. So only the fields that changed cost anything, and a removed document
// leaves nothing behind. docs/architecture/search.md has the design.
#pragma once

#include <deque>

#include "features/search/index/document_table.hpp"
#include "features/search/index/field_index.hpp"
#include "features/search/index/text_index.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk {
class Keyspace;
}

namespace rk::search {

inline constexpr int kIndexedDb = 0;

class Index final : public Garbage {
 public:
  struct Memory {
    size_t total() const { return postings + vectors + documents + sort_values + keys + tags + words; }

    size_t postings = 0;
    size_t vectors = 0;
    size_t documents = 0;
    size_t sort_values = 0;
    size_t keys = 0;
    size_t tags = 0;
    size_t words = 0;
  };

  Index(const Keyspace& keyspace, Definition definition, Synonyms synonyms = {});
  Index(const Index&) = delete;

  const Definition& definition() const { return definition_; }
  const Synonyms& synonyms() const { return synonyms_; }
  const DocumentTable& documents() const { return documents_; }
  const TextIndex& text() const { return text_; }
  const FieldIndex& of(const Field& field) const { return fields_[definition_.number_of(field)]; }
  const Failures& failures() const { return failures_; }
  // Every document that is indexed from now on has a greater age.
  uint64_t last_age() const { return last_age_; }
  double average_length() const;
  size_t posting_count() const;
  Memory memory() const;

  // Whether some documents may be past their deadline and not yet removed, and whether this one is.
  // A hash with an indexed field that is due counts too, since what it is indexed under no longer holds.
  bool may_have_due_documents() const;
  bool is_due(DocId doc) const;

  StoredDocument stored(DocId doc) const;
  // A hint that these are about to be read so.
  void prefetch_stored(std::span<const DocId> docs) const;
  Language language_of(const StoredDocument& document) const { return reader_->language_of(document); }
  std::optional<std::string> payload_of(DocId doc) const;
  // Back to back. The view points into `room`.
  std::string_view vectors_of(const Field& field, DocId doc, FieldValues& room) const;
  // These two give a field's first value without reading the key: of any numeric field, and of a sortable
  // text or tag field.
  std::optional<double> number_of(const Field& field, DocId doc) const;
  std::optional<std::string_view> sort_text_of(const Field& field, DocId doc) const;
  // Either of those, or a missing value.
  expression::Value sortable_value(const Field& field, DocId doc) const;

  // These two make every document out of date, until it is written or refreshed. `extended` has only gained
  // fields.
  void extend(Definition extended);
  void add_synonym(std::string_view folded_word, std::string_view group);

  // For the keys that have one of its prefixes. `entry` is null if the key is gone.
  void before_change(const Entry& entry, uint64_t hash);
  void commit(std::string_view key, uint64_t hash, const Entry* entry);
  bool would_take(const Entry& entry);
  // Indexes a key that has not changed, unless it is up to date.
  void refresh(const Entry& entry, uint64_t hash);

  bool release_some() override;

 private:
  // The values that a document had when an edit began. RENAME has two edits open at once.
  struct OldValues {
    DocId doc = kNoDoc;  // Of none while it is unused.
    DocumentValues values;
  };

  const Entry& entry_of(DocId doc) const;
  bool has_source_type(const Entry& entry) const;
  OldValues* find_old_values(DocId doc);
  // Reads `new_values_`, and returns whether the document belongs in the index.
  bool accepts(const Entry& entry);
  void update(DocId doc, const DocumentValues& old_values);
  void remove(DocId doc, uint64_t hash, const DocumentValues& old_values);

  const Keyspace& keyspace_;
  Definition definition_;
  Synonyms synonyms_;
  std::optional<DocumentReader> reader_;
  uint32_t revision_ = 1;  // A new document has zero.

  DocumentTable documents_;
  TextIndex text_;
  std::deque<FieldIndex> fields_;
  uint64_t total_length_ = 0;
  uint64_t last_age_ = 0;
  Failures failures_;

  std::vector<OldValues> old_values_;
  DocumentValues new_values_;
};

}  // namespace rk::search
