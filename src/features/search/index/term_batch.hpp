// The distinct terms of one document, each with the detail of its posting.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/common/varint.hpp"

namespace rk::search {

// Where a word stands in its document. Positions count the words of all text fields, from one.
struct Occurrence {
  uint32_t position = 0;
  uint8_t text_field = 0;
};

// A word's detail has this for each occurrence:
//
//   varint(distance from the one before << 1 | whether the field changes)  [the new field:1]
//
// The first is compared with a default Occurrence.
class OccurrenceReader {
 public:
  explicit OccurrenceReader(std::string_view detail) : at_(detail.data()), end_(at_ + detail.size()) {}

  // Returns false at the end.
  bool next() {
    if (at_ == end_) return false;
    const uint64_t head = take_varint(at_);
    current_.position += head >> 1;
    if ((head & 1) != 0) current_.text_field = *at_++;
    return true;
  }
  const Occurrence* operator->() const { return &current_; }

 private:
  const char* at_;
  const char* end_;
  Occurrence current_;
};

class TermBatch {
 public:
  struct Term {
    // They must come in order.
    void add(Occurrence occurrence);

    uint64_t hash;
    size_t offset;  // Of its text in the batch's.
    size_t size;
    std::string detail;
    Occurrence last;
    uint32_t frequency = 0;  // For the caller.
  };

  void clear();
  // Finds or adds it. The reference dies at the next call.
  Term& add(std::string_view text);
  bool contains(std::string_view text, uint64_t hash) const {
    return !slots_.empty() && slots_[slot_for(text, hash)] != kFreeSlot;
  }

  std::span<const Term> terms() const { return terms_; }
  std::string_view text_of(const Term& term) const { return {texts_.data() + term.offset, term.size}; }

 private:
  static constexpr uint32_t kFreeSlot = UINT32_MAX;

  size_t slot_for(std::string_view text, uint64_t hash) const;
  void grow();

  std::vector<Term> terms_;
  std::string texts_;
  std::vector<uint32_t> slots_;  // An open hash table of places in `terms_`, at most half full.
};

}  // namespace rk::search
