// The value of a key that FT.SUGADD has made: texts with scores, for completing what a user has typed.
#pragma once

#include "features/search/suggestions/word_list.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk {
class Engine;
}

namespace rk::search {

class Suggestions : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(1);
  static constexpr bool kVanishesWhenEmpty = true;

  using ExtensionHandle::ExtensionHandle;

  size_t size() const { return exists() ? words().size() : 0; }
  bool empty() const { return size() == 0; }
  // The value must exist.
  const WordList& words() const { return box<WordList>(); }
  const Word* find(std::string_view text) const { return exists() ? words().find(text) : nullptr; }

  void set(Word word) {
    WordList& list = exists() ? change_box<WordList>() : become(std::make_unique<WordList>());
    list.set(std::move(word));
  }
  bool erase(std::string_view text) { return find(text) != nullptr && change_box<WordList>().erase(text); }
};

void install_suggestions(Engine& engine);
void add_suggestion_commands(Engine& engine);

}  // namespace rk::search
