// The documents of one index: their keys, their numbers, and what scoring needs to know of each.
#pragma once

#include <functional>
#include <queue>
#include <string_view>
#include <vector>

#include "features/search/index/column.hpp"
#include "redkite/storage/table.hpp"

namespace rk::search {

struct Document {
  const Member* record;  // Its key is the document's.
  uint64_t age;          // Rises each time that some document is indexed.
  UnixMs due_at;         // Of the key, or of the first of its fields.
  float score;
  uint32_t length;             // The sum of its words' frequencies.
  uint32_t highest_frequency;  // Of any one term.
  uint32_t revision;           // Of the schema under which it was indexed.
};

class DocumentTable {
 public:
  size_t size() const { return documents_.size(); }
  // Above every DocId in use.
  DocId end() const { return end_; }
  size_t key_bytes() const { return record_bytes_ + by_key_.overhead_bytes(); }
  size_t memory_bytes() const { return documents_.memory_bytes() + unused_.size() * sizeof(DocId); }

  // kNoDoc if it is absent.
  DocId find(std::string_view key, uint64_t hash) const;
  bool contains(DocId doc) const { return documents_.contains(doc); }
  // The first from this one on, or kNoDoc.
  DocId next(DocId from) const { return documents_.next(from); }
  const Document& operator[](DocId doc) const { return documents_[doc]; }
  std::string_view key(DocId doc) const { return documents_[doc].record->key(); }
  uint64_t age(DocId doc) const { return documents_[doc].age; }

  // Takes the lowest unused number, which keeps all columns dense. The key must be absent.
  DocId add(std::string_view key, uint64_t hash);
  Document& change(DocId doc) { return documents_.change(doc); }
  void remove(DocId doc, uint64_t hash);

  bool release_some() { return documents_.release_some() && by_key_.release_some(); }

 private:
  Table<Member> by_key_;  // The value of each record is a DocId.
  Column<Document> documents_;
  std::priority_queue<DocId, std::vector<DocId>, std::greater<>> unused_;  // Those below `end_`.
  DocId end_ = 0;
  size_t record_bytes_ = 0;
};

}  // namespace rk::search
