#include "features/search/index/term_dictionary.hpp"

#include "features/search/text/edit_distance.hpp"
#include "features/search/text/folding.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

TermDictionary::~TermDictionary() {
  while (!release_some()) {
  }
}

// A record's value may start anywhere, so it has room for the list to be aligned. Nothing moves these
// records.
PostingList& TermDictionary::list_of(const Member& record) {
  const auto start = reinterpret_cast<uintptr_t>(record.value().data());
  return *reinterpret_cast<PostingList*>((start + alignof(PostingList) - 1) & -alignof(PostingList));
}

size_t TermDictionary::term_bytes() const {
  return record_bytes_ + table_.overhead_bytes() + sorted_.size() * sizeof(Listed);
}

const PostingList* TermDictionary::find(std::string_view term) const {
  const Member* record = table_.find(term, hash_of(term));
  return record == nullptr ? nullptr : &list_of(*record);
}

void TermDictionary::visit_with_prefix(std::string_view prefix, Visitor visit) const {
  for (auto at = sorted_.lower_bound(prefix); at != sorted_.end(); ++at) {
    if (!at->term().starts_with(prefix) || !visit(at->term(), list_of(*at->record))) return;
  }
}

void TermDictionary::visit_near(std::string_view word, int most_edits, TimeLimit& limit,
                                Visitor visit) const {
  const auto seek = [&](std::string_view term) { return sorted_.lower_bound(term); };
  const auto visit_record = [&](Listed listed) { return visit(listed.term(), list_of(*listed.record)); };
  EditDistance(word, most_edits).visit_near(sorted_, std::mem_fn(&Listed::term), seek, limit, visit_record);
}

Member* TermDictionary::add_term(std::string_view term, uint64_t hash) {
  Member* record = Member::make(term, sizeof(PostingList) + alignof(PostingList) - 1);
  std::construct_at(&list_of(*record));
  table_.insert(record, hash);
  sorted_.insert({record});
  record_bytes_ += record->total_size();
  return record;
}

void TermDictionary::remove_term(Member* record, uint64_t hash) {
  record_bytes_ -= record->total_size();
  posting_bytes_ -= list_of(*record).memory_bytes();
  sorted_.erase(sorted_.find(record->key()));
  table_.unlink(record, hash);
  std::destroy_at(&list_of(*record));
  Member::destroy(record);
}

// A posting is three cache misses away, so each step is taken for many terms before the next begins.
void TermDictionary::find_all(const TermBatch& batch, const TermBatch& skipped, DocId doc,
                              FunctionRef<void(const TermBatch::Term&, Member*)> use) {
  constexpr size_t kGroupSize = 32;
  const TermBatch::Term* terms[kGroupSize];
  Member* records[kGroupSize];
  for (auto rest = batch.terms(); !rest.empty();) {
    size_t count = 0;
    for (; count < kGroupSize && !rest.empty(); rest = rest.subspan(1)) {
      if (skipped.contains(batch.text_of(rest[0]), rest[0].hash)) continue;
      table_.prefetch_bucket(rest[0].hash);
      terms[count++] = rest.data();
    }
    for (size_t i = 0; i < count; ++i) {
      if (const Member* likely = table_.likely_record(terms[i]->hash)) Table<Member>::prefetch_record(likely);
    }
    for (size_t i = 0; i < count; ++i) {
      records[i] = table_.find(batch.text_of(*terms[i]), terms[i]->hash);
      if (records[i] != nullptr) list_of(*records[i]).prefetch(doc);
    }
    for (size_t i = 0; i < count; ++i) use(*terms[i], records[i]);
  }
}

void TermDictionary::update(DocId doc, const TermBatch& old_terms, const TermBatch& new_terms) {
  const auto change = [this](PostingList& list, auto action) {
    posting_count_ -= list.size();
    posting_bytes_ -= list.memory_bytes();
    action(list);
    posting_count_ += list.size();
    posting_bytes_ += list.memory_bytes();
  };
  find_all(old_terms, new_terms, doc, [&](const TermBatch::Term& term, Member* record) {
    if (record == nullptr) return;
    change(list_of(*record), [doc](PostingList& list) { list.erase(doc); });
    if (list_of(*record).empty()) remove_term(record, term.hash);
  });
  find_all(new_terms, {}, doc, [&](const TermBatch::Term& term, Member* record) {
    if (record == nullptr) record = add_term(new_terms.text_of(term), term.hash);
    change(list_of(*record), [&](PostingList& list) { list.set(doc, term.detail); });
  });
}

bool TermDictionary::release_some() {
  for (size_t budget = 1024; !sorted_.empty(); --budget) {
    PostingList& list = list_of(*sorted_.back().record);
    budget -= list.release(budget);
    if (budget == 0) return false;
    std::destroy_at(&list);
    sorted_.erase(--sorted_.end());
  }
  return table_.release_some();
}

void TermDictionary::check_invariants() const {
  size_t postings = 0;
  size_t bytes = 0;
  RK_CHECK(sorted_.size() == table_.size());
  visit_with_prefix("", [&](std::string_view term, const PostingList& list) {
    RK_CHECK(find(term) == &list && !list.empty());
    list.check_invariants();
    postings += list.size();
    bytes += list.memory_bytes();
    return true;
  });
  RK_CHECK(postings == posting_count_ && bytes == posting_bytes_);
}

}  // namespace rk::search
