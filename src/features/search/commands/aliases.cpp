// Other names for indexes.

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/replay.hpp"

namespace rk::search {
namespace {

Result<const Index*> find_alias_target(Call& call) {
  static constexpr Error kIsAlias{"SEARCH_INDEX_NOT_FOUND Unknown index name (or name is an alias itself)"};
  static constexpr Error kNameIsTaken{"SEARCH_ALIAS_CONFLICT Alias conflicts with an existing index name"};
  if (call.arg_count() != 3) return wrong_arity(call.command());
  const Index& index = *RK_TRY(find_index(call, call.arg(2)))->index;
  if (index.definition().name != call.arg(2)) return kIsAlias;
  if (call.engine().feature<Catalog>().entries().contains(call.arg(1))) return kNameIsTaken;
  return &index;
}

Status ft_aliasadd(Call& call) {
  static constexpr Error kExists{"SEARCH_INDEX_EXISTS Alias already exists"};
  Catalog& catalog = call.engine().feature<Catalog>();
  const Index& index = *RK_TRY(find_alias_target(call));
  if (catalog.is_alias(call.arg(1))) return kExists;
  catalog.set_alias(call.arg(1), index);
  replay_under(call, "_FT._ALIASADDIFNX");
  return call.reply().ok();
}

Status ft_aliasadd_if_absent(Call& call) {
  return call.engine().feature<Catalog>().is_alias(call.arg(1)) ? call.reply().ok() : ft_aliasadd(call);
}

Status ft_aliasupdate(Call& call) {
  Catalog& catalog = call.engine().feature<Catalog>();
  const Index& index = *RK_TRY(find_alias_target(call));
  if (catalog.is_alias(call.arg(1))) RK_TRY(find_index(call, call.arg(1)));
  catalog.set_alias(call.arg(1), index);
  replay_under(call, "_FT.ALIASUPDATE");
  return call.reply().ok();
}

Status ft_aliasdel(Call& call) {
  static constexpr Error kUnknown{"Alias does not exist"};
  static constexpr Error kIsIndex{"SEARCH_INDEX_NOT_FOUND Alias does not belong to provided spec"};
  if (call.arg_count() != 2) return wrong_arity(call.command());
  Catalog& catalog = call.engine().feature<Catalog>();
  if (!catalog.is_alias(call.arg(1))) return catalog.entries().contains(call.arg(1)) ? kIsIndex : kUnknown;
  RK_TRY(find_index(call, call.arg(1)));
  catalog.remove_alias(call.arg(1));
  replay_under(call, "_FT._ALIASDELIFX");
  return call.reply().ok();
}

Status ft_aliasdel_if_present(Call& call) {
  return call.engine().feature<Catalog>().is_alias(call.arg(1)) ? ft_aliasdel(call) : call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.aliasadd", ft_aliasadd, min_words(3), kDefines, {},
     "alias index", "Gives an index another name.", kNotInWrite},
    {"ft._aliasaddifnx", ft_aliasadd_if_absent, min_words(3), kDefines, {},
     "alias index", "Does what FT.ALIASADD does, unless the alias exists.", kNotInWrite},
    {"ft.aliasupdate", ft_aliasupdate, min_words(3), kDefines, {},
     "alias index", "Points an alias, old or new, at an index.", kNotInWrite},
    {"ft.aliasdel", ft_aliasdel, min_words(2), kWrite | kRewritten, {},
     "alias", "Removes an alias.", kNotInWrite},
    {"ft._aliasdelifx", ft_aliasdel_if_present, min_words(2), kWrite | kRewritten, {},
     "alias", "Does what FT.ALIASDEL does, if the alias exists.", kNotInWrite},
};

constexpr Command kAliasReplayCommands[] = {
    {"_ft._aliasaddifnx", ft_aliasadd_if_absent, min_words(3), kDefines},
    {"_ft.aliasupdate", ft_aliasupdate, min_words(3), kDefines},
    {"_ft._aliasdelifx", ft_aliasdel_if_present, min_words(2), kWrite | kRewritten},
};
// clang-format on

}  // namespace

void add_alias_commands(Engine& engine) {
  engine.commands.add(kSearchGroup, kCommands);
  engine.commands.add_replay_only(kSearchGroup, kAliasReplayCommands);
}

}  // namespace rk::search
