#include "features/search/text/language.hpp"

#include <array>
#include <memory>
#include <vector>

#include <libstemmer.h>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/text.hpp"

namespace rk::search {
namespace {

constexpr std::array<const char*, kLanguageCount> kLanguageNames = {
    "english",    "arabic",  "basque",    "catalan",    "chinese",   "danish",  "dutch",      "finnish",
    "french",     "german",  "greek",     "hindi",      "hungarian", "italian", "indonesian", "irish",
    "lithuanian", "nepali",  "norwegian", "portuguese", "romanian",  "russian", "spanish",    "swedish",
    "tamil",      "turkish", "armenian",  "serbian",    "yiddish",   "tagalog"};

// Stemming a word costs more than all the rest of indexing it, so recent answers are kept.
class Stemmer {
 public:
  explicit Stemmer(const char* language) : snowball_(sb_stemmer_new(language, "UTF_8"), sb_stemmer_delete) {}

  std::string_view stem(std::string_view word) {
    if (snowball_ == nullptr) return word;
    ShortText* known = recent_[hash_of(word) % kRecentWords].data();
    if (same_bytes(known[0].view(), word)) return known[1].view();
    const std::string_view stem = ask_snowball(word);
    if (word.size() <= ShortText::kLongest && stem.size() <= ShortText::kLongest) {
      known[0].assign(word);
      known[1].assign(stem);
    }
    return stem;
  }

 private:
  static constexpr size_t kRecentWords = 8192;

  struct ShortText {
    static constexpr size_t kLongest = 15;

    std::string_view view() const { return {bytes, size}; }
    void assign(std::string_view text) { size = text.copy(bytes, kLongest); }

    char bytes[kLongest];
    uint8_t size = 0;
  };

  std::string_view ask_snowball(std::string_view word) {
    const sb_symbol* stem =
        sb_stemmer_stem(snowball_.get(), reinterpret_cast<const sb_symbol*>(word.data()), std::ssize(word));
    RK_CHECK(stem != nullptr);
    return {reinterpret_cast<const char*>(stem), static_cast<size_t>(sb_stemmer_length(snowball_.get()))};
  }

  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> snowball_;  // Null for a language that it lacks.
  std::array<std::array<ShortText, 2>, kRecentWords> recent_;    // Words and their stems.
};

}  // namespace

std::optional<Language> find_language(std::string_view name) {
  for (size_t number = 0; number < kLanguageCount; ++number) {
    if (equals_ignoring_case(name, kLanguageNames[number])) return static_cast<Language>(number);
  }
  return std::nullopt;
}

std::string_view name_of(Language language) { return kLanguageNames[static_cast<size_t>(language)]; }

std::string_view stem_of(std::string_view word, Language language) {
  constexpr size_t kLongestStemmedWord = 256;
  static std::array<std::unique_ptr<Stemmer>, kLanguageCount> stemmers;
  if (word.size() > kLongestStemmedWord) return word;
  const auto number = static_cast<size_t>(language);
  if (stemmers[number] == nullptr) stemmers[number] = std::make_unique<Stemmer>(kLanguageNames[number]);
  return stemmers[number]->stem(word);
}

}  // namespace rk::search
