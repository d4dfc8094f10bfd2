#include "features/search/index/index.hpp"

#include "redkite/keyspace/keyspace.hpp"
#include "types/json/document.hpp"

namespace rk::search {

Index::Index(const Keyspace& keyspace, Definition definition, Synonyms synonyms)
    : keyspace_(keyspace), synonyms_(std::move(synonyms)), text_(definition_, synonyms_) {
  extend(std::move(definition));
}

void Index::extend(Definition extended) {
  definition_ = std::move(extended);
  while (fields_.size() < definition_.fields.size()) fields_.emplace_back(definition_.fields[fields_.size()]);
  reader_.emplace(definition_);
  text_.weigh_fields();
  ++revision_;
}

void Index::add_synonym(std::string_view folded_word, std::string_view group) {
  synonyms_.add(folded_word, group);
  ++revision_;
}

double Index::average_length() const {
  return documents_.size() == 0 ? 0
                                : static_cast<double>(total_length_) / static_cast<double>(documents_.size());
}

size_t Index::posting_count() const {
  size_t count = text_.words().posting_count() + text_.expansions().posting_count();
  for (const FieldIndex& field : fields_) count += field.tags().posting_count() + field.numbers().size();
  return count;
}

Index::Memory Index::memory() const {
  Memory memory{.postings = text_.words().posting_bytes() + text_.expansions().posting_bytes(),
                .documents = documents_.memory_bytes(),
                .keys = documents_.key_bytes(),
                .words = text_.words().term_bytes() + text_.expansions().term_bytes()};
  for (const FieldIndex& field : fields_) {
    memory.postings +=
        field.tags().posting_bytes() + field.numbers().memory_bytes() + field.missing().memory_bytes();
    memory.vectors += field.vectors() == nullptr ? 0 : field.vectors()->memory_bytes();
    memory.sort_values += field.sort_text_bytes();
    memory.tags += field.tags().term_bytes();
  }
  return memory;
}

bool Index::may_have_due_documents() const {
  return keyspace_.next_deadline() < keyspace_.now() && keyspace_.expiry_mode != ExpiryMode::kIgnore;
}

bool Index::is_due(DocId doc) const {
  if (documents_[doc].due_at >= keyspace_.now()) return false;
  const Entry& entry = entry_of(doc);
  if (entry.deadline() < keyspace_.now()) return true;
  const StoredDocument as_indexed(entry);
  const StoredDocument as_shown(entry, keyspace_.now());
  return std::ranges::any_of(definition_.fields, [&](const Field& field) {
    return as_indexed.hash_field(field.path) && !as_shown.hash_field(field.path);
  });
}

const Entry& Index::entry_of(DocId doc) const {
  const Entry* entry = keyspace_.find_stored(kIndexedDb, documents_.key(doc));
  RK_CHECK(entry != nullptr && has_source_type(*entry));
  return *entry;
}

StoredDocument Index::stored(DocId doc) const {
  return StoredDocument(entry_of(doc), may_have_due_documents() ? keyspace_.now() : INT64_MIN);
}

void Index::prefetch_stored(std::span<const DocId> docs) const {
  const Prefetcher prefetcher = keyspace_.prefetcher(kIndexedDb);
  for (const DocId doc : docs) prefetch_line(documents_[doc].record);
  for (const DocId doc : docs) prefetcher.fetch_bucket(hash_of(documents_.key(doc)));
  for (const DocId doc : docs) Prefetcher::fetch_entry(prefetcher.likely_entry(hash_of(documents_.key(doc))));
}

std::optional<std::string> Index::payload_of(DocId doc) const {
  if (!definition_.payload_field) return std::nullopt;
  return reader_->payload_of(stored(doc));
}

std::string_view Index::vectors_of(const Field& field, DocId doc, FieldValues& room) const {
  room.bytes.clear();
  const Status status =
      reader_->read_field(StoredDocument(entry_of(doc)), definition_.number_of(field), room);
  RK_CHECK(status.ok());
  return room.bytes;
}

std::optional<double> Index::number_of(const Field& field, DocId doc) const {
  const double* number = of(field).numbers().firsts().find(doc);
  if (number == nullptr) return std::nullopt;
  return *number;
}

std::optional<std::string_view> Index::sort_text_of(const Field& field, DocId doc) const {
  const std::string* text = of(field).sort_texts().find(doc);
  if (text == nullptr) return std::nullopt;
  return *text;
}

expression::Value Index::sortable_value(const Field& field, DocId doc) const {
  if (field.type == FieldType::kNumeric) {
    const std::optional<double> number = number_of(field, doc);
    return number ? expression::Value::of(*number) : expression::Value();
  }
  const std::optional<std::string_view> text = sort_text_of(field, doc);
  return text ? expression::Value::of(*text) : expression::Value();
}

bool Index::has_source_type(const Entry& entry) const {
  return entry.type() == (definition_.source == Source::kJson ? json::Document::kType : Type::kHash);
}

Index::OldValues* Index::find_old_values(DocId doc) {
  const auto found = std::ranges::find(old_values_, doc, &OldValues::doc);
  return found == old_values_.end() ? nullptr : &*found;
}

void Index::before_change(const Entry& entry, uint64_t hash) {
  const DocId doc = documents_.find(entry.key(), hash);
  if (doc == kNoDoc) return;
  RK_CHECK(has_source_type(entry) && find_old_values(doc) == nullptr);
  OldValues* old = find_old_values(kNoDoc);
  if (old == nullptr) old = &old_values_.emplace_back();
  old->doc = doc;
  reader_->read(StoredDocument(entry), DocumentReader::Vectors::kSkip, old->values);
}

bool Index::accepts(const Entry& entry) {
  if (!has_source_type(entry)) return false;
  const StoredDocument document(entry);
  if (!reader_->passes_filter(document)) return false;
  reader_->read(document, DocumentReader::Vectors::kRead, new_values_);
  if (new_values_.failure.ok()) return true;
  failures_.record(entry.key(), new_values_.failure);
  fields_[new_values_.failed_field].failures.record(entry.key(), new_values_.failure);
  return false;
}

bool Index::would_take(const Entry& entry) {
  const bool is_accepted = accepts(entry);
  new_values_.clear();
  return is_accepted;
}

void Index::commit(std::string_view key, uint64_t hash, const Entry* entry) {
  static const DocumentValues kNoValues;
  DocId doc = documents_.find(key, hash);
  OldValues* old = doc == kNoDoc ? nullptr : find_old_values(doc);
  // Two edits of one key may end one after the other, and the first has then reported both.
  if (doc != kNoDoc && old == nullptr) return;

  if (entry != nullptr && accepts(*entry)) {
    if (doc == kNoDoc) doc = documents_.add(key, hash);
    documents_.change(doc).due_at = entry->due_at();
    update(doc, old != nullptr ? old->values : kNoValues);
  } else if (old != nullptr) {
    remove(doc, hash, old->values);
  }
  new_values_.clear();
  if (old == nullptr) return;
  old->doc = kNoDoc;
  old->values.clear();
}

void Index::refresh(const Entry& entry, uint64_t hash) {
  const DocId doc = documents_.find(entry.key(), hash);
  if (doc != kNoDoc && documents_[doc].revision == revision_) return;
  before_change(entry, hash);
  commit(entry.key(), hash, &entry);
}

void Index::update(DocId doc, const DocumentValues& old_values) {
  static const FieldValues kNoFieldValues;
  Document& document = documents_.change(doc);
  const bool is_up_to_date = document.revision == revision_;
  bool has_changed_text = !is_up_to_date || old_values.language != new_values_.language;
  for (size_t number = 0; number < fields_.size(); ++number) {
    const Field& field = definition_.fields[number];
    const FieldValues& old_field = old_values.fields.empty() ? kNoFieldValues : old_values.fields[number];
    if (is_up_to_date && field.type != FieldType::kVector && old_field == new_values_.fields[number])
      continue;
    fields_[number].update(field, doc, old_field, new_values_.fields[number]);
    has_changed_text |= field.is_indexed_text();
  }
  if (has_changed_text) {
    const TextIndex::Measures measures = text_.update(doc, old_values, new_values_);
    total_length_ = total_length_ - document.length + measures.length;
    document.length = measures.length;
    document.highest_frequency = measures.highest_frequency;
  }
  document.score = new_values_.score;
  document.revision = revision_;
  document.age = ++last_age_;
}

void Index::remove(DocId doc, uint64_t hash, const DocumentValues& old_values) {
  for (size_t number = 0; number < fields_.size(); ++number)
    fields_[number].remove(definition_.fields[number], doc, old_values.fields[number]);
  text_.update(doc, old_values, {});
  total_length_ -= documents_[doc].length;
  documents_.remove(doc, hash);
}

bool Index::release_some() {
  while (!fields_.empty()) {
    if (!fields_.back().release_some()) return false;
    fields_.pop_back();
  }
  return text_.release_some() && documents_.release_some();
}

}  // namespace rk::search
