// All the indexes and their aliases. It passes each write on to the indexes that cover the key, and builds an
// index over the keys that were there before it.
#pragma once

#include <map>
#include <memory>

#include "features/search/index/index.hpp"
#include "features/search/schema/definition_format.hpp"
#include "redkite/engine/chores.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search {

class TimeLimit;

struct CursorCounts {
  size_t of_index = 0;
  size_t idle = 0;
  size_t total = 0;
};

// A walk over all the keys, for one index.
struct Build {
  Cursor cursor = 0;
  size_t keys_seen = 0;
  // Until then, queries wait for it. After a load that is for ever, since the index was whole when it was
  // saved.
  UnixMs holds_queries_until = kNever;
};

struct CatalogEntry {
  std::unique_ptr<Index> index;
  std::optional<Build> build;
  UnixMs last_used_at = 0;
  uint64_t uses = 0;
};

class Catalog {
 public:
  using Entries = std::map<std::string, CatalogEntry, std::less<>>;

  explicit Catalog(Engine& engine);

  const Entries& entries() const { return entries_; }
  // By name, or else by alias. Null if there is none.
  CatalogEntry* find(std::string_view name);
  bool is_alias(std::string_view name) const { return aliases_.contains(name); }

  // The name must be free. It starts with no documents.
  CatalogEntry& create(Definition definition, Synonyms synonyms = {});
  void drop(const std::string& name);
  // Drops an index and deletes its documents. It passes each deletion to `replay`, as the words of a command.
  void drop_with_documents(const std::string& name, FunctionRef<void(Argv)> replay);
  void set_alias(std::string_view alias, const Index& index);
  void remove_alias(std::string_view alias);

  // Brings every key up to date: a few at once, and the rest between commands.
  void rebuild(CatalogEntry& entry, const Session& asker);
  // For a command that cannot wait.
  void build_until(CatalogEntry& entry, TimeLimit& limit);

  std::vector<SavedIndex> saved_indexes() const;
  void restore(std::vector<SavedIndex> indexes);

  Signal<void(const Index&)> before_drop;
  Signal<void(const Index&, CursorCounts&)> count_cursors;

 private:
  void for_each_covering(std::string_view key, auto visit);
  void list_prefixes(CatalogEntry& entry);
  void follow_keyspace();
  void drop_all();
  void rebuild_all_afresh();
  void advance(Build& build);
  bool build_some();
  void drop_idle_indexes();

  Engine& engine_;
  Entries entries_;
  std::map<std::string, std::string, std::less<>> aliases_;
  std::map<std::string, std::vector<CatalogEntry*>, std::less<>> by_prefix_;
  std::vector<CatalogEntry*> building_;
  Chore build_chore_;

  Subscription<&Keyspace::Signals::before_change> on_change_;
  Subscription<&Keyspace::Signals::committed> on_commit_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Hooks::tick> on_tick_;
};

}  // namespace rk::search
