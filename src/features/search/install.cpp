#include "features/search/catalog.hpp"
#include "features/search/group.hpp"
#include "features/search/spelling/dictionaries.hpp"
#include "features/search/suggestions/suggestions.hpp"
#include "redkite/engine/info.hpp"

namespace rk::search {
namespace {

class DefinitionsFormat final : public rdb::AuxFormat {
 public:
  explicit DefinitionsFormat(Catalog& catalog)
      : AuxFormat(kDefinitionsId, rdb::AuxPlace::kBeforeKeys), catalog_(catalog) {}

  void save(rdb::ModuleOutput& out) const override {
    const std::vector<SavedIndex> indexes = catalog_.saved_indexes();
    if (!indexes.empty()) out.number(indexes.size());
    for (const SavedIndex& index : indexes) save_index(out, index);
  }

  std::function<void()> load(rdb::ModuleInput& in) const override {
    std::vector<SavedIndex> indexes;
    for (size_t left = in.count(); left > 0; --left) indexes.push_back(load_index(in));
    return [this, indexes] { catalog_.restore(indexes); };
  }

 private:
  Catalog& catalog_;
};

// INFO's section.
class SearchFigures {
 public:
  explicit SearchFigures(Engine& engine)
      : catalog_(engine.feature<Catalog>()),
        on_info_(engine.hooks.info, [this](Info& info) { add_to(info); }) {}

 private:
  void add_to(Info& info) const {
    static constexpr Info::Section kSection{"Search"};
    if (!info.wants(kSection)) return;
    size_t building = 0;
    size_t documents = 0;
    size_t bytes = 0;
    size_t vector_bytes = 0;
    uint64_t failures = 0;
    for (const auto& [name, entry] : catalog_.entries()) {
      const Index::Memory memory = entry.index->memory();
      building += entry.build ? 1 : 0;
      documents += entry.index->documents().size();
      bytes += memory.total();
      vector_bytes += memory.vectors;
      failures += entry.index->failures().count;
    }
    info.add(kSection, "search_number_of_indexes", catalog_.entries().size());
    info.add(kSection, "search_number_of_active_indexes_indexing", building);
    info.add(kSection, "search_total_num_docs_in_indexes", documents);
    info.add(kSection, "search_used_memory_indexes", bytes);
    info.add(kSection, "search_used_memory_vector_index", vector_bytes);
    info.add(kSection, "search_errors_indexing_failures", failures);
  }

  const Catalog& catalog_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace
}  // namespace rk::search

namespace rk {

void install_search(Engine& engine) {
  using namespace search;
  engine.keyspace.types.add(std::make_unique<DefinitionsFormat>(engine.feature<Catalog>()));
  engine.feature<SearchFigures>();
  add_index_commands(engine);
  add_alias_commands(engine);
  add_info_commands(engine);
  add_search_commands(engine);
  add_aggregate_commands(engine);
  add_hybrid_commands(engine);
  add_explain_commands(engine);
  add_profile_commands(engine);
  add_synonym_commands(engine);
  add_config_commands(engine);
  install_suggestions(engine);
  install_spelling(engine);
}

}  // namespace rk
