#include "features/search/catalog.hpp"

#include "features/search/time_limit.hpp"
#include "redkite/base/prefixes.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/keyspace/edit.hpp"
#include "types/json/document.hpp"

namespace rk::search {
namespace {

// Long enough for a small database, whose users expect FT.CREATE to be done when it answers.
constexpr int64_t kBuildAtOnceMs = 2;
constexpr int64_t kHoldQueriesMs = 1000;

}  // namespace

Catalog::Catalog(Engine& engine)
    : engine_(engine),
      build_chore_(engine.upkeep().chores(), Chore::Priority::kBackground, [this] { return build_some(); }),
      on_change_(
          engine.keyspace.signals.before_change,
          [this](int db, const Entry& entry) {
            if (db != kIndexedDb) return;
            for_each_covering(entry.key(), [&](CatalogEntry& each) {
              each.index->before_change(entry, hash_of(entry.key()));
            });
          },
          Initially::kStopped),
      on_commit_(
          engine.keyspace.signals.committed,
          [this](const Commit& commit) {
            if (commit.db != kIndexedDb) return;
            for_each_covering(commit.key, [&](CatalogEntry& each) {
              each.index->commit(commit.key, commit.hash, commit.entry);
            });
          },
          Initially::kStopped),
      on_flush_(engine.keyspace.signals.before_flush,
                [this](int db) {
                  if (db == kIndexedDb || db == kAllDatabases) drop_all();
                }),
      on_swap_(engine.keyspace.signals.before_swap,
               [this](int first, int second) {
                 if ((first == kIndexedDb) != (second == kIndexedDb)) rebuild_all_afresh();
               }),
      on_tick_(
          engine.hooks.tick, [this] { drop_idle_indexes(); }, Initially::kStopped) {}

void Catalog::for_each_covering(std::string_view key, auto visit) {
  for_each_prefix_of(key, by_prefix_, [&](auto& listed) {
    for (CatalogEntry* entry : listed.second) visit(*entry);
  });
}

// An index must hear of each write only once, so a prefix that extends another of its own is left out.
void Catalog::list_prefixes(CatalogEntry& entry) {
  std::vector<std::string> prefixes = entry.index->definition().prefixes;
  std::ranges::sort(prefixes);
  const std::string* last_listed = nullptr;
  for (const std::string& prefix : prefixes) {
    if (last_listed != nullptr && prefix.starts_with(*last_listed)) continue;
    by_prefix_[prefix].push_back(&entry);
    last_listed = &prefix;
  }
}

void Catalog::follow_keyspace() {
  on_change_.listen(!entries_.empty());
  on_commit_.listen(!entries_.empty());
}

CatalogEntry* Catalog::find(std::string_view name) {
  if (const auto found = entries_.find(name); found != entries_.end()) return &found->second;
  const auto alias = aliases_.find(name);
  return alias == aliases_.end() ? nullptr : &entries_.at(alias->second);
}

CatalogEntry& Catalog::create(Definition definition, Synonyms synonyms) {
  const auto [place, is_new] = entries_.try_emplace(definition.name);
  RK_CHECK(is_new);
  engine_.keyspace.report_commits(definition.source == Source::kJson ? json::Document::kType : Type::kHash);
  if (definition.idle_limit_ms) on_tick_.start();
  CatalogEntry& entry = place->second;
  entry.index = std::make_unique<Index>(engine_.keyspace, std::move(definition), std::move(synonyms));
  entry.last_used_at = engine_.now();
  list_prefixes(entry);
  follow_keyspace();
  return entry;
}

void Catalog::drop(const std::string& name) {
  auto node = entries_.extract(name);
  CatalogEntry& entry = node.mapped();
  before_drop(*entry.index);
  std::erase_if(aliases_, [&](const auto& alias) { return alias.second == node.key(); });
  for (const std::string& prefix : entry.index->definition().prefixes) {
    const auto listed = by_prefix_.find(prefix);
    if (listed == by_prefix_.end()) continue;
    std::erase(listed->second, &entry);
    if (listed->second.empty()) by_prefix_.erase(listed);
  }
  const size_t bytes = entry.index->memory().total();
  garbage::add(std::move(entry.index), /*objects=*/0, bytes);
  engine_.keyspace.count_changes(1);
  follow_keyspace();
  std::erase(building_, &entry);
}

void Catalog::drop_with_documents(const std::string& name, FunctionRef<void(Argv)> replay) {
  CatalogEntry& dropped = entries_.at(name);
  const DocumentTable& documents = dropped.index->documents();
  std::vector<std::string> keys;
  for (DocId doc = documents.next(0); doc != kNoDoc; doc = documents.next(doc + 1))
    keys.emplace_back(documents.key(doc));
  if (dropped.build) {
    engine_.keyspace.for_each(kIndexedDb, [&](const Entry& stored) {
      for_each_covering(stored.key(), [&](CatalogEntry& entry) {
        if (&entry == &dropped && entry.index->would_take(stored)) keys.emplace_back(stored.key());
      });
    });
  }
  drop(name);
  for (const std::string& key : keys) {
    Edit<AnyValue> value(engine_.keyspace.open(kIndexedDb, key), event::kDel);
    if (!value.exists()) continue;
    value.erase();
    replay(std::array<std::string_view, 2>{"DEL", key});
  }
}

void Catalog::drop_all() {
  while (!entries_.empty()) drop(entries_.begin()->first);
}

void Catalog::set_alias(std::string_view alias, const Index& index) {
  aliases_.insert_or_assign(std::string(alias), index.definition().name);
}

void Catalog::remove_alias(std::string_view alias) { aliases_.erase(aliases_.find(alias)); }

std::vector<SavedIndex> Catalog::saved_indexes() const {
  std::vector<SavedIndex> indexes;
  for (const auto& [name, entry] : entries_) {
    SavedIndex& saved = indexes.emplace_back(SavedIndex{entry.index->definition(), entry.index->synonyms()});
    for (const auto& [alias, target] : aliases_) {
      if (target == name) saved.aliases.push_back(alias);
    }
  }
  return indexes;
}

void Catalog::restore(std::vector<SavedIndex> indexes) {
  for (SavedIndex& saved : indexes) {
    if (entries_.contains(saved.definition.name)) continue;
    CatalogEntry& entry = create(std::move(saved.definition), std::move(saved.synonyms));
    for (const std::string& alias : saved.aliases) set_alias(alias, *entry.index);
    entry.build.emplace();
    building_.push_back(&entry);
  }
  build_chore_.wake();
}

void Catalog::rebuild_all_afresh() {
  std::vector<SavedIndex> indexes = saved_indexes();
  drop_all();
  restore(std::move(indexes));
}

void Catalog::rebuild(CatalogEntry& entry, const Session& asker) {
  // Replaying the AOF is a load too. Unlike a primary's, its session is not one of the engine's clients.
  const bool is_loading = asker.replays && engine_.find_session(asker.id) == nullptr;
  if (!entry.build) building_.push_back(&entry);
  const UnixMs held_until = entry.build ? entry.build->holds_queries_until : 0;
  entry.build = {.holds_queries_until =
                     is_loading ? kNever : std::max(held_until, engine_.now() + kHoldQueriesMs)};
  TimeLimit limit(engine_.clock, kBuildAtOnceMs);
  build_until(entry, limit);
  build_chore_.wake();
}

void Catalog::build_until(CatalogEntry& entry, TimeLimit& limit) {
  while (entry.build && !limit.is_over(TimeLimit::kStepsPerReading)) advance(*entry.build);
}

// Builds that stand at the same cursor, as all do after a load, share one walk.
void Catalog::advance(Build& build) {
  // A key with a vector takes a tenth of a millisecond or more.
  constexpr size_t kKeysPerStep = 4;
  const Cursor cursor = build.cursor;
  size_t keys_seen = 0;
  const Cursor next = engine_.keyspace.scan(kIndexedDb, cursor, kKeysPerStep, [&](const Entry& stored) {
    ++keys_seen;
    for_each_covering(stored.key(), [&](CatalogEntry& entry) {
      if (entry.build && entry.build->cursor == cursor) entry.index->refresh(stored, hash_of(stored.key()));
    });
  });
  for (CatalogEntry* entry : building_) {
    if (entry->build->cursor != cursor) continue;
    entry->build->cursor = next;
    entry->build->keys_seen += keys_seen;
    if (next == 0) entry->build.reset();
  }
  if (next == 0) std::erase_if(building_, [](const CatalogEntry* entry) { return !entry->build; });
}

bool Catalog::build_some() {
  if (!building_.empty()) advance(*building_.front()->build);
  return !building_.empty();
}

// Only a primary does this, and not while writes are paused.
void Catalog::drop_idle_indexes() {
  if (engine_.upkeep().suspended()) return;
  bool has_temporary = false;
  std::vector<std::string> idle_names;
  for (const auto& [name, entry] : entries_) {
    const std::optional<int64_t> limit_ms = entry.index->definition().idle_limit_ms;
    has_temporary |= limit_ms.has_value();
    if (limit_ms && engine_.now() - entry.last_used_at > *limit_ms) idle_names.push_back(name);
  }
  on_tick_.listen(has_temporary);
  const auto replay = [this](Argv words) { engine_.journal.record(kIndexedDb, words); };
  for (const std::string& name : idle_names) {
    engine_.journal.begin_unit();
    replay(std::array<std::string_view, 3>{"_FT._DROPINDEXIFX", name, "_FORCEKEEPDOCS"});
    drop_with_documents(name, replay);
    engine_.journal.end_unit();
  }
}

}  // namespace rk::search
