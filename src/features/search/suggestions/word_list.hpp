// Words in the order of their folded text, so that all with one start lie together whatever their letter
// case. Two words that differ only in case are still two. It holds a key's suggestions, or a spelling
// dictionary.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "redkite/storage/box.hpp"
#include "types/common/sorted_chunks.hpp"

namespace rk::search {

// Copies share their texts, which never change.
class Word {
 public:
  using Key = std::pair<std::string_view, std::string_view>;

  // Redis stores no others.
  static constexpr size_t kMostLetters = 255;
  static constexpr size_t kMostBytes = 512;
  static bool can_be(std::string_view text);

  Word(std::string_view text, float initial_score, std::string_view payload);
  Word(const Word& other) : score(other.score), letters_(other.letters_), texts_(other.texts_) {
    ++texts_->owners;
  }
  Word(Word&& other) noexcept
      : score(other.score), letters_(other.letters_), texts_(std::exchange(other.texts_, nullptr)) {}
  Word& operator=(Word other) noexcept;
  ~Word();

  std::string_view text() const { return {bytes(), texts_->text_bytes}; }
  std::string_view payload() const { return {bytes() + texts_->text_bytes, texts_->payload_bytes}; }
  std::string_view folded_text() const {
    return texts_->folded_bytes == 0 ? text() : std::string_view(payload().end(), texts_->folded_bytes);
  }
  Key key() const { return {folded_text(), text()}; }
  uint32_t letters() const { return letters_; }
  size_t memory_bytes() const;

  float score;

 private:
  // The text, the payload and the folded text follow it.
  struct Texts {
    uint32_t owners;
    uint32_t payload_bytes;
    uint16_t text_bytes;
    uint16_t folded_bytes;  // Zero if folding changes nothing.
  };

  const char* bytes() const { return reinterpret_cast<const char*>(texts_ + 1); }

  uint32_t letters_;
  Texts* texts_;
};

class WordList final : public Box {
 public:
  using Words = SortedChunks<Word, &Word::key>;
  using Iterator = Words::Iterator;

  size_t size() const override { return words_.size(); }
  size_t memory_bytes() const override { return sizeof *this + word_bytes_; }
  std::unique_ptr<Box> clone() const override;
  void compact(Relocator& relocator) override { words_.compact(relocator); }
  bool release_some() override { return words_.release_some(); }

  // Any change ends all iterators.
  Iterator begin() const { return words_.begin(); }
  Iterator end() const { return words_.end(); }
  Words::Lent lend() const { return words_.lend(); }

  // Null if it is absent.
  const Word* find(std::string_view text) const;
  // The words whose folded text has this start lie between these two.
  Iterator first_with(std::string_view start) const { return words_.lower_bound({start, ""}); }
  Iterator first_after(std::string_view start) const;

  // In place of any with the same text.
  void set(Word word);
  // Returns whether it was there.
  bool erase(std::string_view text);

 private:
  void erase(Iterator at);

  Words words_;
  size_t word_bytes_ = 0;
};

}  // namespace rk::search
