// The named lists of words that FT.SPELLCHECK can add to its suggestions, or accept as they are. They belong
// to no key and no database. As in Redis, flushing any database removes them all. None is empty.
#pragma once

#include <map>
#include <string>

#include "features/search/suggestions/word_list.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search {

class SpellingDictionaries {
 public:
  using Lists = std::map<std::string, std::unique_ptr<WordList>, std::less<>>;

  explicit SpellingDictionaries(Engine& engine);

  const Lists& lists() const { return lists_; }
  // Null if there is none.
  const WordList* find(std::string_view name) const;

  // Both give how many words that changed.
  size_t add(std::string_view name, Argv words);
  size_t erase(std::string_view name, Argv words);
  void replace_all(Lists lists);

 private:
  Lists lists_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
};

void install_spelling(Engine& engine);
void add_dictionary_commands(Engine& engine);
void add_spellcheck_command(Engine& engine);

}  // namespace rk::search
