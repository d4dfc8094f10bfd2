#include "features/search/text/tokenizer.hpp"

#include <array>

#include "features/search/text/folding.hpp"

namespace rk::search {
namespace {

enum class ByteKind : uint8_t {
  kPlain,  // It goes into a word as it is.
  kSeparator,
  kOther,
};

constexpr std::array<ByteKind, 256> kByteKinds = [] {
  std::array<ByteKind, 256> kinds{};
  for (int byte = 0; byte < 256; ++byte) {
    const bool is_plain = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
    kinds[byte] = is_plain ? ByteKind::kPlain : ByteKind::kOther;
  }
  for (const char byte : std::string_view(" \t\r\n,.<>{}[]\"'`:;!?@#$%^&*()-+=~/|"))
    kinds[byte] = ByteKind::kSeparator;
  return kinds;
}();

ByteKind kind_of(char byte) { return kByteKinds[static_cast<unsigned char>(byte)]; }

bool is_control(char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == '\x7F'; }

}  // namespace

bool separates_words(char byte) { return kind_of(byte) == ByteKind::kSeparator; }

bool Tokenizer::next() {
  while (true) {
    while (!rest_.empty() && separates_words(rest_[0])) rest_.remove_prefix(1);
    if (rest_.empty()) return false;
    take_word();
    if (!word_.empty() && !stop_words_.contains(word_)) return true;
  }
}

// The blocks from CJK radicals to full-width forms, which include Chinese punctuation.
size_t Tokenizer::size_of_ideograph_at(size_t offset) const {
  if (!splits_ideographs_) return 0;
  std::string_view after = rest_.substr(offset);
  const char32_t letter = take_letter(after);
  const bool is_ideograph = (letter >= 0x2E80 && letter <= 0x9FFF) ||
                            (letter >= 0xF900 && letter <= 0xFFEF) ||
                            (letter >= 0x20000 && letter <= 0x3FFFF);
  return is_ideograph ? rest_.size() - offset - after.size() : 0;
}

void Tokenizer::take_word() {
  bool is_plain = true;
  size_t size = 0;
  while (size < rest_.size() && !separates_words(rest_[size])) {
    if (kind_of(rest_[size]) == ByteKind::kOther) {
      is_plain = false;
      if (const size_t ideograph_size = size_of_ideograph_at(size)) {
        if (size == 0) size = ideograph_size;
        break;
      }
      if (rest_[size] == '\\' && size + 1 < rest_.size()) ++size;
    }
    ++size;
  }
  word_ = written_ = rest_.substr(0, size);
  rest_.remove_prefix(size);
  if (!is_plain) normalise();
}

void Tokenizer::normalise() {
  normalised_.clear();
  size_t kept_from = 0;
  for (size_t at = 0; at < written_.size(); ++at) {
    const bool is_escape = written_[at] == '\\';
    if (!is_escape && !is_control(written_[at])) continue;
    append_folded(normalised_, written_.substr(kept_from, at - kept_from));
    kept_from = at + 1;
    if (is_escape && written_.substr(at + 1).starts_with('\\')) ++at;
  }
  append_folded(normalised_, written_.substr(kept_from));
  word_ = normalised_;
}

}  // namespace rk::search
