#include "features/search/index/document_table.hpp"

namespace rk::search {

DocId DocumentTable::find(std::string_view key, uint64_t hash) const {
  const Member* record = by_key_.find(key, hash);
  return record == nullptr ? kNoDoc : load<DocId>(record->value().data());
}

DocId DocumentTable::add(std::string_view key, uint64_t hash) {
  if (unused_.empty()) unused_.push(end_++);
  RK_CHECK(end_ < kNoDoc);
  const DocId doc = unused_.top();
  unused_.pop();
  Member* record = Member::make(key, sizeof doc);
  store(record->value_data(), doc);
  by_key_.insert(record, hash);
  record_bytes_ += record->total_size();
  documents_.change(doc).record = record;
  return doc;
}

void DocumentTable::remove(DocId doc, uint64_t hash) {
  Member* record = by_key_.find(key(doc), hash);
  documents_.erase(doc);
  record_bytes_ -= record->total_size();
  by_key_.unlink(record, hash);
  Member::destroy(record);
  unused_.push(doc);
  if (size() > 0) return;
  unused_ = {};
  end_ = 0;
}

}  // namespace rk::search
