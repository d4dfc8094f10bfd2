#include "features/search/group.hpp"
#include "features/search/replay.hpp"
#include "features/search/spelling/dictionaries.hpp"
#include "redkite/engine/call.hpp"

namespace rk::search {
namespace {

Status dictadd(Call& call) {
  const size_t added = call.engine().feature<SpellingDictionaries>().add(call.arg(1), call.args_from(2));
  if (added > 0) replay_under(call, "_FT.DICTADD");
  return call.reply().value(added);
}

Status dictdel(Call& call) {
  const size_t erased = call.engine().feature<SpellingDictionaries>().erase(call.arg(1), call.args_from(2));
  if (erased > 0) replay_under(call, "_FT.DICTDEL");
  return call.reply().value(erased);
}

Status dictdump(Call& call) {
  if (call.arg_count() > 2) return wrong_arity(call.command());
  std::vector<std::string_view> texts;
  if (const WordList* words = call.engine().feature<SpellingDictionaries>().find(call.arg(1))) {
    for (const Word& word : *words) texts.push_back(word.text());
  }
  std::ranges::sort(texts);
  return call.reply().values(texts, Reply::Shape::kSet);
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.dictadd", dictadd, min_words(3), kDefines, {},
     "dict term [term ...]", "Adds words to a spelling dictionary.", kNotInWrite},
    {"ft.dictdel", dictdel, min_words(3), kWrite | kRewritten, {},
     "dict term [term ...]", "Removes words from a spelling dictionary.", kNotInWrite},
    {"ft.dictdump", dictdump, min_words(2), kRead, {},
     "dict", "Lists the words of a spelling dictionary.", kNotInRead},
};

constexpr Command kDictionaryReplayCommands[] = {
    {"_ft.dictadd", dictadd, min_words(3), kDefines},
    {"_ft.dictdel", dictdel, min_words(3), kWrite | kRewritten},
};
// clang-format on

}  // namespace

void add_dictionary_commands(Engine& engine) {
  engine.commands.add(kSearchGroup, kCommands);
  engine.commands.add_replay_only(kSearchGroup, kDictionaryReplayCommands);
}

}  // namespace rk::search
