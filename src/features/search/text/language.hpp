// The languages of an index, and their stemmers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rk::search {

// The numbers are those of Redis's files.
enum class Language : uint8_t { kEnglish = 0, kChinese = 4 };
inline constexpr size_t kLanguageCount = 30;

// In any letter case.
std::optional<Language> find_language(std::string_view name);
std::string_view name_of(Language language);

// `word` is folded. The view lasts until the next call.
std::string_view stem_of(std::string_view word, Language language);

}  // namespace rk::search
