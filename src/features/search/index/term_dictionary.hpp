// Terms and their posting lists. A term is here exactly while some document has it.
#pragma once

#include <string_view>

#include "features/search/index/posting_list.hpp"
#include "features/search/index/term_batch.hpp"
#include "redkite/base/function_ref.hpp"
#include "redkite/storage/table.hpp"
#include "types/common/sorted_chunks.hpp"

namespace rk::search {

class TimeLimit;

class TermDictionary {
 public:
  // Returns whether to go on. It must not change the dictionary.
  using Visitor = FunctionRef<bool(std::string_view term, const PostingList&)>;

  TermDictionary() = default;
  ~TermDictionary();

  size_t term_count() const { return table_.size(); }
  size_t posting_count() const { return posting_count_; }
  size_t posting_bytes() const { return posting_bytes_; }
  size_t term_bytes() const;

  const PostingList* find(std::string_view term) const;
  // Both go in the order of the terms' bytes.
  void visit_with_prefix(std::string_view prefix, Visitor visit) const;
  void visit_near(std::string_view word, int most_edits, TimeLimit& limit, Visitor visit) const;

  // Gives a document its new terms. `old_terms` must include all that it had, and may include others.
  void update(DocId doc, const TermBatch& old_terms, const TermBatch& new_terms);

  // Frees some terms, and says whether all are gone. Only destruction may follow.
  bool release_some();
  void check_invariants() const;

 private:
  struct Listed {
    std::string_view term() const { return record->key(); }

    const Member* record;
  };

  static PostingList& list_of(const Member& record);

  Member* add_term(std::string_view term, uint64_t hash);
  void remove_term(Member* record, uint64_t hash);
  // Looks up those of the batch's terms that `skipped` lacks, and calls `use` for each, with null if it is
  // absent.
  void find_all(const TermBatch& batch, const TermBatch& skipped, DocId doc,
                FunctionRef<void(const TermBatch::Term&, Member*)> use);

  Table<Member> table_;  // The value of each record holds a PostingList.
  SortedChunks<Listed, &Listed::term> sorted_;
  size_t posting_count_ = 0;
  size_t posting_bytes_ = 0;
  size_t record_bytes_ = 0;
};

}  // namespace rk::search
