#include "features/search/index/term_batch.hpp"

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/memory/scratch.hpp"

namespace rk::search {

void TermBatch::Term::add(Occurrence occurrence) {
  RK_DCHECK(occurrence.position >= last.position);
  const bool changes_field = occurrence.text_field != last.text_field;
  append_varint(detail, uint64_t{occurrence.position - last.position} << 1 | (changes_field ? 1 : 0));
  if (changes_field) detail += static_cast<char>(occurrence.text_field);
  last = occurrence;
}

void TermBatch::clear() {
  memory::reset_scratch(terms_);
  memory::reset_scratch(texts_);
  memory::reset_scratch(slots_);
}

size_t TermBatch::slot_for(std::string_view text, uint64_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  for (; slots_[slot] != kFreeSlot; slot = (slot + 1) & mask) {
    const Term& term = terms_[slots_[slot]];
    if (term.hash == hash && same_bytes(text_of(term), text)) break;
  }
  return slot;
}

void TermBatch::grow() {
  constexpr size_t kFewestSlots = 128;
  slots_.assign(std::max(2 * slots_.size(), kFewestSlots), kFreeSlot);
  for (size_t place = 0; place < terms_.size(); ++place)
    slots_[slot_for(text_of(terms_[place]), terms_[place].hash)] = place;
}

TermBatch::Term& TermBatch::add(std::string_view text) {
  if (2 * terms_.size() >= slots_.size()) grow();
  const uint64_t hash = hash_of(text);
  uint32_t& place = slots_[slot_for(text, hash)];
  if (place == kFreeSlot) {
    place = terms_.size();
    terms_.push_back({hash, texts_.size(), text.size()});
    texts_ += text;
  }
  return terms_[place];
}

}  // namespace rk::search
