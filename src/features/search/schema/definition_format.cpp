#include "features/search/schema/definition_format.hpp"

#include <algorithm>
#include <bit>

#include "features/search/expression/expression.hpp"

namespace rk::search {
namespace {

// The versions that brought a change. Redis Stack 7.2 wrote the first.
constexpr unsigned kOldestDefinitions = 22;
constexpr unsigned kFirstWithIndexAll = 24;
constexpr unsigned kFirstWithoutCapacities = 25;

enum IndexFlag : uint64_t {
  kHasPositions = 0x1,
  kHasFieldBits = 0x2,
  kHasStopWords = 0x8,
  kHasFrequencies = 0x10,
  kHasHighlights = 0x40,
  kIsWide = 0x80,
  kHasSynonyms = 0x100,
  kIsTemporary = 0x200,
  kHasPhonetics = 0x400,
  kSkipsScan = 0x1000,
  kHasAliasedField = 0x4000,
  kHasVectors = 0x8000,
  kHasSuffixTrie = 0x10000,
  kHasGeoshapes = 0x40000,
  kHasNonEmptyField = 0x80000,
};

enum FieldFlag : uint64_t {
  kIsSortable = 0x1,
  kIsUnstemmed = 0x2,
  kIsUnindexed = 0x4,
  kIsPhonetic = 0x8,
  kSortsAsWritten = 0x20,
  kWithSuffixTrie = 0x40,
  kIndexesEmpty = 0x100,
  kIndexesMissing = 0x200,
};

enum TagFlag : uint64_t { kIsCaseSensitive = 1, kAlwaysSetForTags = 6 };
enum Algorithm : uint64_t { kFlat = 0, kHnsw = 1, kTiered = 2, kSvs = 3 };

uint64_t flag_if(bool condition, uint64_t flag) { return condition ? flag : 0; }

void save_optional_name(rdb::ModuleOutput& out, const std::optional<std::string>& name) {
  out.number(name ? 1 : 0);
  if (name) out.terminated_string(*name);
}

std::optional<std::string> load_optional_name(rdb::ModuleInput& in) {
  if (in.number() == 0) return std::nullopt;
  return std::string(in.terminated_string());
}

void save_names(rdb::ModuleOutput& out, const std::vector<std::string>& names) {
  out.number(names.size());
  for (const std::string& name : names) out.terminated_string(name);
}

std::vector<std::string> load_names(rdb::ModuleInput& in) {
  std::vector<std::string> names(in.count());
  for (std::string& name : names) name = in.terminated_string();
  return names;
}

uint64_t load_below(rdb::ModuleInput& in, uint64_t limit) {
  const uint64_t number = in.number();
  rdb::require(number < limit, "a search index has a setting that is out of range");
  return number;
}

void require_valid(const Status& status) {
  if (!status.ok()) throw rdb::FormatError(fmt::format("a search index is refused: {}", status.error().text));
}

void save_vector_options(rdb::ModuleOutput& out, const VectorOptions& options) {
  out.number(options.space.vector_bytes());
  out.number(options.graph ? kTiered : kFlat);
  if (options.graph) {
    out.number(kHnsw);
    out.number(0);  // Redis's own default for when to clean up.
  }
  out.number(static_cast<uint64_t>(options.space.type));
  out.number(options.space.dimension);
  out.number(static_cast<uint64_t>(options.space.metric));
  out.number(options.is_multi_valued ? 1 : 0);
  if (!options.graph) return;
  out.number(options.graph->m);
  out.number(options.graph->ef_construction);
  out.number(options.graph->ef_runtime);
  out.float64(options.graph->epsilon);
}

VectorOptions load_vector_options(rdb::ModuleInput& in) {
  const auto skip_numbers = [&in](int count) {
    for (int number = 0; number < count; ++number) in.number();
  };
  // Zero stands for the default.
  const auto load_into = [&in](uint32_t& setting, uint64_t most) {
    if (const uint64_t number = in.number()) setting = std::min(number, most);
  };
  const bool has_capacities = in.version() < kFirstWithoutCapacities;
  skip_numbers(1);
  uint64_t algorithm = in.number();
  if (algorithm == kTiered) {
    algorithm = in.number();
    skip_numbers(1);
  }
  VectorOptions options;
  options.space.type = static_cast<vectors::ElementType>(load_below(in, std::size(kElementNames)));
  options.space.dimension = load_below(in, vectors::kMaxDimension + 1);
  options.space.metric = static_cast<vectors::Metric>(load_below(in, std::size(kMetricNames)));
  rdb::require(options.space.dimension > 0, "a vector field has no dimensions");
  skip_numbers(1);
  if (algorithm == kFlat) {
    skip_numbers(has_capacities ? 2 : 0);
    return options;
  }
  rdb::require(algorithm == kHnsw || algorithm == kSvs, "a vector field has an unknown algorithm");
  vectors::GraphOptions& graph = options.graph.emplace();
  if (algorithm == kSvs) {
    skip_numbers(5);
    in.float64();
    return options;
  }
  skip_numbers(has_capacities ? 1 : 0);
  load_into(graph.m, vectors::GraphOptions::kMaxM);
  load_into(graph.ef_construction, VectorOptions::kMostEfConstruction);
  load_into(graph.ef_runtime, UINT32_MAX);
  if (const double epsilon = has_capacities ? 0 : in.float64(); epsilon > 0) graph.epsilon = epsilon;
  return options;
}

void save_field(rdb::ModuleOutput& out, const Field& field, int64_t sort_slot) {
  out.terminated_string(field.name);
  save_optional_name(out, field.path == field.name ? std::nullopt : std::optional(field.path));
  out.number(uint64_t{1} << static_cast<int>(field.type));
  out.number(flag_if(field.is_sortable, kIsSortable) | flag_if(!field.is_stemmed, kIsUnstemmed) |
             flag_if(!field.is_indexed, kIsUnindexed) | flag_if(field.is_phonetic, kIsPhonetic) |
             flag_if(field.sorts_as_written, kSortsAsWritten) |
             flag_if(field.has_suffix_trie, kWithSuffixTrie) | flag_if(field.indexes_empty, kIndexesEmpty) |
             flag_if(field.indexes_missing, kIndexesMissing));
  out.number(sort_slot);
  if (field.type == FieldType::kText) {
    out.number(field.is_indexed ? field.text_number : UINT16_MAX);
    out.float64(field.weight);
  } else if (field.type == FieldType::kTag) {
    out.number(flag_if(field.is_case_sensitive, kIsCaseSensitive) | kAlwaysSetForTags);
    out.string({&field.separator, 1});
  } else if (field.type == FieldType::kVector) {
    save_vector_options(out, field.vector);
  } else if (field.type == FieldType::kGeoshape) {
    out.number(field.is_spherical ? 1 : 0);
  }
}

Field load_field(rdb::ModuleInput& in) {
  Field field;
  field.name = in.terminated_string();
  field.path = load_optional_name(in).value_or(field.name);
  const uint64_t type_bit = load_below(in, uint64_t{1} << std::size(kFieldTypeNames));
  rdb::require(std::has_single_bit(type_bit), "a field of a search index has several types");
  field.type = static_cast<FieldType>(std::countr_zero(type_bit));
  const uint64_t flags = in.number();
  field.is_sortable = (flags & kIsSortable) != 0;
  field.is_stemmed = (flags & kIsUnstemmed) == 0;
  field.is_indexed = (flags & kIsUnindexed) == 0;
  field.is_phonetic = (flags & kIsPhonetic) != 0;
  field.sorts_as_written = (flags & kSortsAsWritten) != 0;
  field.has_suffix_trie = (flags & kWithSuffixTrie) != 0;
  field.indexes_empty = (flags & kIndexesEmpty) != 0;
  field.indexes_missing = (flags & kIndexesMissing) != 0;
  in.number();  // Its sort slot, which follows from the order of the fields. So does a text field's number.
  if (field.type == FieldType::kText) {
    in.number();
    field.weight = in.float64();
  } else if (field.type == FieldType::kTag) {
    field.is_case_sensitive = (in.number() & kIsCaseSensitive) != 0;
    const std::string_view separator = in.string();
    rdb::require(separator.size() == 1, "a tag field's separator is not one byte");
    field.separator = separator[0];
  } else if (field.type == FieldType::kVector) {
    field.vector = load_vector_options(in);
  } else if (field.type == FieldType::kGeoshape) {
    field.is_spherical = in.number() != 0;
  }
  return field;
}

uint64_t flags_of(const SavedIndex& index) {
  const Definition& definition = index.definition;
  uint64_t flags =
      flag_if(definition.keeps_positions, kHasPositions) | flag_if(definition.keeps_fields, kHasFieldBits) |
      flag_if(definition.own_stop_words.has_value(), kHasStopWords) |
      flag_if(definition.keeps_frequencies, kHasFrequencies) |
      flag_if(definition.allows_highlights, kHasHighlights) | flag_if(definition.has_wide_schema, kIsWide) |
      flag_if(!index.synonyms.groups_by_word().empty(), kHasSynonyms) |
      flag_if(definition.idle_limit_ms.has_value(), kIsTemporary) |
      flag_if(definition.skips_initial_scan, kSkipsScan);
  for (const Field& field : definition.fields) {
    const bool is_string = field.type == FieldType::kText || field.type == FieldType::kTag;
    flags |= flag_if(field.is_phonetic, kHasPhonetics) | flag_if(field.name != field.path, kHasAliasedField) |
             flag_if(field.type == FieldType::kVector, kHasVectors) |
             flag_if(field.type == FieldType::kGeoshape, kHasGeoshapes) |
             flag_if(field.has_suffix_trie && field.type == FieldType::kText, kHasSuffixTrie) |
             flag_if(is_string && !field.indexes_empty, kHasNonEmptyField);
  }
  return flags;
}

void load_rules(rdb::ModuleInput& in, Definition& definition) {
  const std::string_view source = in.terminated_string();
  rdb::require(source == "HASH" || source == "JSON", "a search index is on an unknown type");
  definition.source = source == "JSON" ? Source::kJson : Source::kHash;
  definition.prefixes = load_names(in);
  definition.filter = load_optional_name(in);
  if (definition.filter) require_valid(expression::Expression::parse(*definition.filter).status());
  definition.language_field = load_optional_name(in);
  definition.score_field = load_optional_name(in);
  definition.payload_field = load_optional_name(in);
  definition.score = in.float64();
  definition.language = static_cast<Language>(load_below(in, kLanguageCount));
  definition.indexes_all = in.version() >= kFirstWithIndexAll && in.number() != 0;
}

}  // namespace

void save_index(rdb::ModuleOutput& out, const SavedIndex& index) {
  const Definition& definition = index.definition;
  out.terminated_string(definition.name);
  out.number(flags_of(index));
  out.number(definition.fields.size());
  int64_t sortable_count = 0;
  for (const Field& field : definition.fields)
    save_field(out, field, field.is_sortable ? sortable_count++ : -1);

  out.terminated_string(definition.source == Source::kJson ? "JSON" : "HASH");
  save_names(out, definition.prefixes);
  save_optional_name(out, definition.filter);
  save_optional_name(out, definition.language_field);
  save_optional_name(out, definition.score_field);
  save_optional_name(out, definition.payload_field);
  out.float64(definition.score);
  out.number(static_cast<uint64_t>(definition.language));
  out.number(definition.indexes_all ? 1 : 0);

  if (definition.own_stop_words) {
    out.number(definition.own_stop_words->words().size());
    for (const std::string& word : definition.own_stop_words->words()) out.string(word);
  }
  if (const auto& synonyms = index.synonyms.groups_by_word(); !synonyms.empty()) {
    out.number(synonyms.size());
    for (const auto& [word, groups] : synonyms) {
      out.terminated_string(word);
      save_names(out, groups);
    }
  }
  out.number(definition.idle_limit_ms.value_or(0));
  save_names(out, index.aliases);
}

SavedIndex load_index(rdb::ModuleInput& in) {
  rdb::require(in.version() >= kOldestDefinitions, "its search indexes are older than Redis Stack 7.2");
  SavedIndex index;
  Definition& definition = index.definition;
  definition.name = in.terminated_string();
  const uint64_t flags = in.number();
  definition.keeps_positions = (flags & kHasPositions) != 0;
  definition.keeps_fields = (flags & kHasFieldBits) != 0;
  definition.keeps_frequencies = (flags & kHasFrequencies) != 0;
  definition.allows_highlights = (flags & kHasHighlights) != 0;
  definition.has_wide_schema = (flags & kIsWide) != 0;
  definition.skips_initial_scan = (flags & kSkipsScan) != 0;
  std::vector<Field> fields(load_below(in, Definition::kMostFields + 1));
  for (Field& field : fields) field = load_field(in);
  load_rules(in, definition);
  for (Field& field : fields) require_valid(definition.add_field(std::move(field)));

  if ((flags & kHasStopWords) != 0) {
    std::vector<std::string_view> words(in.count());
    for (std::string_view& word : words) word = in.string();
    definition.own_stop_words.emplace(words);
  }
  for (size_t left = (flags & kHasSynonyms) != 0 ? in.count() : 0; left > 0; --left) {
    const std::string_view word = in.terminated_string();
    for (const std::string& group : load_names(in)) index.synonyms.add(word, group);
  }
  const uint64_t idle_limit_ms = std::min<uint64_t>(in.number(), INT64_MAX / 2);
  if ((flags & kIsTemporary) != 0) definition.idle_limit_ms = idle_limit_ms;
  index.aliases = load_names(in);
  return index;
}

}  // namespace rk::search
