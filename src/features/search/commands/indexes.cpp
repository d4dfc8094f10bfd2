// The commands that make, change, list and drop indexes.

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/replay.hpp"
#include "features/search/schema/definition_parser.hpp"
#include "redkite/engine/session.hpp"

namespace rk::search {
namespace {

Catalog& catalog_of(const Call& call) { return call.engine().feature<Catalog>(); }

Lacking lacking_for(const Call& call) {
  return call.session().replays ? Lacking::kTolerate : Lacking::kRefuse;
}

Status ft_create(Call& call) {
  static constexpr Error kOtherDatabase{"Cannot create index on db != 0"};
  static constexpr Error kExists{"SEARCH_INDEX_EXISTS Index already exists"};
  Catalog& catalog = catalog_of(call);
  if (call.db() != kIndexedDb) return kOtherDatabase;
  if (catalog.entries().contains(call.arg(1))) return kExists;
  Definition definition = RK_TRY(parse_definition(call.arg(1), Args(call.args_from(2)), lacking_for(call)));
  // Even an index's size tells something of the keys. In the end, a temporary one deletes them.
  RK_TRY(authorize_index(call, definition, use::kRead | (definition.idle_limit_ms ? use::kDelete : 0)));
  // The name would hide the alias.
  if (catalog.is_alias(call.arg(1))) RK_TRY(find_index(call, call.arg(1)));
  CatalogEntry& entry = catalog.create(std::move(definition));
  if (!entry.index->definition().skips_initial_scan) catalog.rebuild(entry, call.session());
  replay_under(call, "_FT._CREATEIFNX");
  return call.reply().ok();
}

Status ft_create_if_absent(Call& call) {
  return catalog_of(call).entries().contains(call.arg(1)) ? call.reply().ok() : ft_create(call);
}

// index [SKIPINITIALSCAN] SCHEMA ADD field ...
Status ft_alter(Call& call) {
  static constexpr Error kNoSchema{"ALTER must be followed by SCHEMA"};
  static constexpr Error kNoAdd{"Unknown action passed to ALTER SCHEMA"};
  CatalogEntry& entry = *RK_TRY(find_index(call, call.arg(1)));
  Args args(call.args_from(2));
  const bool skips_scan = args.take("SKIPINITIALSCAN");
  if (!args.take("SCHEMA")) return kNoSchema;
  if (!args.take("ADD")) return kNoAdd;
  Definition extended = entry.index->definition();
  RK_TRY(parse_fields(extended, args, lacking_for(call)));
  entry.index->extend(std::move(extended));
  if (!skips_scan) catalog_of(call).rebuild(entry, call.session());
  replay_under(call, "_FT._ALTERIFNX");
  return call.reply().ok();
}

Status ft_alter_if_absent(Call& call) {
  Status status = ft_alter(call);
  if (!status.ok() && status.error().text.starts_with(kDuplicateField)) return call.reply().ok();
  return status;
}

enum class Documents : uint8_t { kKeep, kDelete };

Status drop_index(Call& call, Documents documents) {
  // redis-om for Node drops an index before it makes it, and stops at any text but this.
  static constexpr Error kUnknown{"Unknown index name"};
  Catalog& catalog = catalog_of(call);
  if (catalog.find(call.arg(1)) == nullptr) return kUnknown;
  const Definition& definition = RK_TRY(find_index(call, call.arg(1)))->index->definition();
  if (documents == Documents::kDelete) RK_TRY(authorize_index(call, definition, use::kDelete));
  const std::string name = definition.name;
  call.replay_as("_FT._DROPINDEXIFX", name, "_FORCEKEEPDOCS");
  if (documents == Documents::kKeep) {
    catalog.drop(name);
  } else {
    catalog.drop_with_documents(name, [&call](Argv words) {
      if (call.wants_replay()) call.engine().journal.record(kIndexedDb, words);
    });
  }
  return call.reply().ok();
}

// As in Redis, the documents of a temporary index go with it.
Status ft_dropindex(Call& call) {
  static constexpr Error kUnknownArgument{"SEARCH_ARG_UNRECOGNIZED Unknown argument"};
  if (call.arg_count() > 3) return wrong_arity(call.command());
  Args args(call.args_from(2));
  if (args.take("_FORCEKEEPDOCS")) return drop_index(call, Documents::kKeep);
  const CatalogEntry* entry = catalog_of(call).find(call.arg(1));
  const bool deletes = args.take("DD") || (entry != nullptr && entry->index->definition().idle_limit_ms);
  if (args.more()) return kUnknownArgument;
  return drop_index(call, deletes ? Documents::kDelete : Documents::kKeep);
}

Status ft_dropindex_if_present(Call& call) {
  return catalog_of(call).find(call.arg(1)) == nullptr ? call.reply().ok() : ft_dropindex(call);
}

// Older clients send an empty word in place of KEEPDOCS.
Status ft_drop(Call& call) {
  if (call.arg_count() < 2 || call.arg_count() > 3) return wrong_arity(call.command());
  Args args(call.args_from(2));
  const bool keeps = args.take("KEEPDOCS") || args.take("_FORCEKEEPDOCS");
  if (args.more() && !args.take("")) return err::kSyntax;
  return drop_index(call, keeps ? Documents::kKeep : Documents::kDelete);
}

Status ft_drop_if_present(Call& call) {
  return call.arg_count() > 1 && catalog_of(call).find(call.arg(1)) == nullptr ? call.reply().ok()
                                                                               : ft_drop(call);
}

Status ft_list(Call& call) {
  const Catalog::Entries& entries = catalog_of(call).entries();
  call.reply().set(entries.size());
  for (const auto& [name, entry] : entries) call.reply().simple(name);
  return kOk;
}

constexpr Command::Extras kDropping{.categories = category::kSlow | category::kDangerous};

// clang-format off
constexpr Command kCommands[] = {
    {"ft.create", ft_create, min_words(4), kDefines, {},
     "index [ON <HASH | JSON>] [PREFIX count prefix [prefix ...]] [FILTER expression] [LANGUAGE language] "
     "[LANGUAGE_FIELD field] [SCORE score] [SCORE_FIELD field] [PAYLOAD_FIELD field] [TEMPORARY seconds] [NOHL] "
     "[NOFREQS] [STOPWORDS count [word ...]] [SKIPINITIALSCAN] SCHEMA field [AS name] "
     "<TEXT | TAG | NUMERIC | GEO | VECTOR> [option ...]",
     "Makes an index of hashes or JSON documents.", kNotInWrite},
    {"ft._createifnx", ft_create_if_absent, min_words(4), kDefines, {},
     "index argument [argument ...]", "Does what FT.CREATE does, unless the index exists.", kNotInWrite},
    {"ft.alter", ft_alter, min_words(6), kDefines, {},
     "index [SKIPINITIALSCAN] SCHEMA ADD field type [option ...]", "Adds fields to an index.", kNotInWrite},
    {"ft._alterifnx", ft_alter_if_absent, min_words(6), kDefines, {},
     "index argument [argument ...]", "Does what FT.ALTER does, unless the field exists.", kNotInWrite},
    {"ft.dropindex", ft_dropindex, min_words(2), kWrite | kRewritten, {},
     "index [DD]", "Drops an index, and with DD deletes its documents.", kDropping},
    {"ft._dropindexifx", ft_dropindex_if_present, min_words(2), kWrite | kRewritten, {},
     "index [DD]", "Does what FT.DROPINDEX does, if the index exists.", kDropping},
    {"ft.drop", ft_drop, min_words(1), kWrite | kRewritten, {},
     "index [KEEPDOCS]", "Drops an index, and deletes its documents unless told to keep them.", kDropping},
    {"ft._dropifx", ft_drop_if_present, min_words(1), kWrite | kRewritten, {},
     "index [KEEPDOCS]", "Does what FT.DROP does, if the index exists."},
    {"ft._list", ft_list, min_words(1), kRead, {}, "", "Gives the names of all indexes.",
     {.categories = category::kAdmin | category::kSlow, .not_in = category::kRead}},
};

constexpr Command kIndexReplayCommands[] = {
    {"_ft._createifnx", ft_create_if_absent, min_words(4), kDefines},
    {"_ft._alterifnx", ft_alter_if_absent, min_words(6), kDefines},
    {"_ft._dropindexifx", ft_dropindex_if_present, min_words(2), kWrite | kRewritten},
    {"_ft._dropifx", ft_drop_if_present, min_words(2), kWrite | kRewritten},
};
// clang-format on

}  // namespace

void add_index_commands(Engine& engine) {
  engine.commands.add(kSearchGroup, kCommands);
  engine.commands.add_replay_only(kSearchGroup, kIndexReplayCommands);
}

}  // namespace rk::search
