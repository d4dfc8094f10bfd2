#include "features/search/suggestions/word_list.hpp"

#include "features/search/text/folding.hpp"
#include "redkite/base/bytes.hpp"
#include "redkite/base/memory/heap.hpp"

namespace rk::search {

bool Word::can_be(std::string_view text) {
  return !text.empty() && text.size() <= kMostBytes && count_letters(text) <= kMostLetters;
}

Word::Word(std::string_view text, float initial_score, std::string_view payload)
    : score(initial_score), letters_(count_letters(text)) {
  RK_CHECK(!text.empty() && text.size() <= kMostBytes && payload.size() <= UINT32_MAX);
  std::string lower = folded(text);
  if (lower == text) lower.clear();
  void* block = heap::allocate(sizeof(Texts) + text.size() + payload.size() + lower.size());
  texts_ = new (block) Texts{1, static_cast<uint32_t>(payload.size()), static_cast<uint16_t>(text.size()),
                             static_cast<uint16_t>(lower.size())};
  copy_bytes(copy_bytes(copy_bytes(reinterpret_cast<char*>(texts_ + 1), text), payload), lower);
}

Word& Word::operator=(Word other) noexcept {
  score = other.score;
  letters_ = other.letters_;
  std::swap(texts_, other.texts_);
  return *this;
}

Word::~Word() {
  if (texts_ != nullptr && --texts_->owners == 0) heap::release(texts_);
}

size_t Word::memory_bytes() const {
  return sizeof *this + sizeof(Texts) + texts_->text_bytes + texts_->payload_bytes + texts_->folded_bytes;
}

std::unique_ptr<Box> WordList::clone() const {
  auto copy = std::make_unique<WordList>();
  copy->words_ = words_;
  copy->word_bytes_ = word_bytes_;
  return copy;
}

const Word* WordList::find(std::string_view text) const {
  const Iterator at = words_.find({folded(text), text});
  return at == end() ? nullptr : &*at;
}

WordList::Iterator WordList::first_after(std::string_view start) const {
  const std::string beyond = end_of_prefix(start);
  return beyond.empty() ? end() : first_with(beyond);
}

void WordList::set(Word word) {
  if (const Iterator old = words_.find(word.key()); old != end()) {
    // The chunks have views of the old texts, so those cannot simply be replaced.
    if (old->payload() == word.payload()) {
      words_.change(old).score = word.score;
      return;
    }
    erase(old);
  }
  word_bytes_ += word.memory_bytes();
  words_.insert(std::move(word));
}

bool WordList::erase(std::string_view text) {
  const Iterator at = words_.find({folded(text), text});
  if (at == end()) return false;
  erase(at);
  return true;
}

void WordList::erase(Iterator at) {
  word_bytes_ -= at->memory_bytes();
  words_.erase(at);
}

}  // namespace rk::search
