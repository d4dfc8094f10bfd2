// FT.SYNUPDATE and FT.SYNDUMP.

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/replay.hpp"
#include "features/search/text/folding.hpp"

namespace rk::search {
namespace {

Status ft_synupdate(Call& call) {
  CatalogEntry& entry = *RK_TRY(find_index(call, call.arg(1)));
  Args args(call.args_from(3));
  const bool skips_scan = args.take("SKIPINITIALSCAN");
  for (const std::string_view word : args.rest()) entry.index->add_synonym(folded(word), call.arg(2));
  if (!skips_scan) call.engine().feature<Catalog>().rebuild(entry, call.session());
  replay_under(call, "_FT.SYNUPDATE");
  return call.reply().ok();
}

Status ft_syndump(Call& call) {
  if (call.arg_count() != 2) return wrong_arity(call.command());
  const auto& synonyms = RK_TRY(find_index(call, call.arg(1)))->index->synonyms().groups_by_word();
  call.reply().map(synonyms.size());
  for (const auto& [word, groups] : synonyms) {
    call.reply().bulk(word);
    call.reply().values(groups);
  }
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.synupdate", ft_synupdate, min_words(4), kDefines, {},
     "index group [SKIPINITIALSCAN] word [word ...]", "Adds words to a group of synonyms.", kNotInWrite},
    {"ft.syndump", ft_syndump, min_words(2), kRead, {},
     "index", "Gives each word that has synonyms, with its groups.", kNotInRead},
};

constexpr Command kSynonymReplayCommands[] = {{"_ft.synupdate", ft_synupdate, min_words(4), kDefines}};
// clang-format on

}  // namespace

void add_synonym_commands(Engine& engine) {
  engine.commands.add(kSearchGroup, kCommands);
  engine.commands.add_replay_only(kSearchGroup, kSynonymReplayCommands);
}

}  // namespace rk::search
