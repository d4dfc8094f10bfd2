// What the files of sorted-set and geo commands share.
#pragma once

#include "redkite/engine/call.hpp"
#include "types/sorted_set/sorted_set.hpp"

namespace rk {

inline constexpr Event kZadd{"zadd", kSortedSetEvents};

// Writes an array of names, or of names with their scores.
class ScoredReply {
 public:
  ScoredReply(Reply& reply, size_t count, bool with_scores = true)
      : reply_(reply), with_scores_(with_scores) {
    if (with_scores) {
      reply.pairs(count);
    } else {
      reply.array(count);
    }
  }

  void operator()(Scored element) const {
    if (with_scores_) reply_.pair();
    reply_.bulk(element.name);
    if (with_scores_) reply_.real(element.score);
  }

 private:
  Reply& reply_;
  bool with_scores_;
};

// Puts distinct elements at `key` in place of any value, and replies with their number.
inline Ok store_sorted_set(Call& call, std::string_view key, SortedSet::Loader& elements,
                           const Event& event) {
  Owned<SortedSet> result;
  elements.finish(*result);
  const size_t size = result->size();
  call.store(key, result, event);
  return call.reply().value(size);
}

}  // namespace rk
