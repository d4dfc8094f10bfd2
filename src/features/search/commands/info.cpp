// FT.INFO and FT.TAGVALS. Some clients read FT.INFO by position, so its order is Redis's.

#include <cmath>

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/report.hpp"
#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"

namespace rk::search {
namespace {

double megabytes_of(size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

double ratio_of(size_t part, size_t whole) {
  return whole == 0 ? NAN : static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<std::string_view> names_that_hold(
    std::initializer_list<std::pair<bool, std::string_view>> choices) {
  std::vector<std::string_view> names;
  for (const auto& [holds, name] : choices) {
    if (holds) names.push_back(name);
  }
  return names;
}

void reply_definition(Reply& reply, const Definition& definition) {
  Report report(reply);
  report.status("key_type", definition.source == Source::kJson ? "JSON" : "HASH");
  report.statuses("prefixes", definition.prefixes);
  if (definition.filter) report.status("filter", *definition.filter);
  if (definition.language != Language::kEnglish)
    report.status("default_language", name_of(definition.language));
  if (definition.language_field) report.status("language_field", *definition.language_field);
  if (definition.score != 0) report.add("default_score", definition.score);
  if (definition.score_field) report.status("score_field", *definition.score_field);
  if (definition.payload_field) report.status("payload_field", *definition.payload_field);
  report.status("indexes_all", definition.indexes_all ? "true" : "false");
}

// In RESP2 a field's flags simply follow its pairs, so this is no Report.
void reply_field(Reply& reply, const Field& field) {
  const Reply::Open open = reply.open();
  size_t pair_count = 0;
  const auto name = [&](std::string_view text) -> Reply& {
    ++pair_count;
    reply.simple(text);
    return reply;
  };
  name("identifier").simple(field.path);
  name("attribute").simple(field.name);
  name("type").simple(kFieldTypeNames[static_cast<size_t>(field.type)]);
  if (field.type == FieldType::kText) name("WEIGHT").real(field.weight);
  if (field.type == FieldType::kTag)
    name("SEPARATOR").simple({&field.separator, field.separator == '\0' ? 0U : 1U});
  if (field.type == FieldType::kGeoshape)
    name("coord_system").simple(field.is_spherical ? "SPHERICAL" : "FLAT");
  if (field.type == FieldType::kVector) {
    const VectorOptions& options = field.vector;
    name("algorithm").simple(options.graph ? "HNSW" : "FLAT");
    name("data_type").simple(kElementNames[static_cast<size_t>(options.space.type)]);
    name("dim").integer(options.space.dimension);
    name("distance_metric").simple(kMetricNames[static_cast<size_t>(options.space.metric)]);
    if (options.graph) name("M").integer(options.graph->m);
    if (options.graph) name("ef_construction").integer(options.graph->ef_construction);
  }
  const std::vector<std::string_view> flags = names_that_hold({{field.is_case_sensitive, "CASESENSITIVE"},
                                                               {field.is_sortable, "SORTABLE"},
                                                               {field.sorts_as_written, "UNF"},
                                                               {!field.is_stemmed, "NOSTEM"},
                                                               {!field.is_indexed, "NOINDEX"},
                                                               {field.has_suffix_trie, "WITHSUFFIXTRIE"},
                                                               {field.indexes_empty, "INDEXEMPTY"},
                                                               {field.indexes_missing, "INDEXMISSING"}});
  if (reply.speaks_resp3()) name("flags").array(flags.size());
  for (const std::string_view flag : flags) reply.simple(flag);
  if (reply.speaks_resp3()) {
    reply.close(open, pair_count, Reply::Shape::kMap);
  } else {
    reply.close(open, 2 * pair_count + flags.size());
  }
}

void report_failures(Report& report, const Failures& failures) {
  report.add("indexing failures", failures.count);
  report.status("last indexing error", failures.last_error);
  report.add("last indexing error key", failures.last_key);
}

void reply_field_figures(Reply& reply, const Index& index, const Field& field) {
  Report report(reply);
  report.status("identifier", field.path);
  report.status("attribute", field.name);
  {
    Report errors(report.name("Index Errors"));
    report_failures(errors, index.of(field).failures);
  }
  if (const vectors::VectorIndex* vectors = index.of(field).vectors()) {
    report.add("memory", vectors->memory_bytes());
    report.add("marked_deleted", 0);  // A vector is removed at once.
  }
}

void report_sizes(Report& report, const Index& index) {
  const Index::Memory memory = index.memory();
  const size_t document_count = index.documents().size();
  report.add("num_docs", document_count);
  report.add("max_doc_id", index.documents().end());
  report.add("num_terms", index.text().words().term_count() + index.text().expansions().term_count());
  report.add("num_records", index.posting_count());
  report.add("inverted_sz_mb", megabytes_of(memory.postings));
  report.add("vector_index_sz_mb", megabytes_of(memory.vectors));
  report.add("offset_vectors_sz_mb", 0.0);  // Positions are a part of the postings.
  report.add("doc_table_size_mb", megabytes_of(memory.documents));
  report.add("sortable_values_size_mb", megabytes_of(memory.sort_values));
  report.add("key_table_size_mb", megabytes_of(memory.keys));
  report.add("tag_overhead_sz_mb", megabytes_of(memory.tags));
  report.add("text_overhead_sz_mb", megabytes_of(memory.words));
  report.add("total_index_memory_sz_mb", megabytes_of(memory.total()));
  report.add("records_per_doc_avg", ratio_of(index.posting_count(), document_count));
  report.add("bytes_per_record_avg", ratio_of(memory.postings, index.posting_count()));
}

void reply_cursor_figures(Reply& reply, const Call& call, const Index& index) {
  CursorCounts counts;
  call.engine().feature<Catalog>().count_cursors(index, counts);
  Report report(reply);
  report.add("global_idle", counts.idle);
  report.add("global_total", counts.total);
  report.add("index_capacity", *call.config().of<SearchSettings>().most_cursors);
  report.add("index_total", counts.of_index);
}

Status ft_info(Call& call) {
  if (call.arg_count() != 2) return wrong_arity(call.command());
  const CatalogEntry& entry = *RK_TRY(find_index(call, call.arg(1)));
  const Index& index = *entry.index;
  const Definition& definition = index.definition();
  Reply& reply = call.reply();
  Report report(reply);
  report.status("index_name", definition.name);
  report.statuses("index_options", names_that_hold({{!definition.keeps_frequencies, "NOFREQS"},
                                                    {!definition.keeps_fields, "NOFIELDS"},
                                                    {!definition.keeps_positions, "NOOFFSETS"},
                                                    {!definition.allows_highlights, "NOHL"},
                                                    {definition.has_wide_schema, "MAXTEXTFIELDS"}}));
  reply_definition(report.name("index_definition"), definition);
  report.name("attributes").array(definition.fields.size());
  for (const Field& field : definition.fields) reply_field(reply, field);

  report_sizes(report, index);
  report.add("hash_indexing_failures", index.failures().count);
  report.add("indexing", entry.build.has_value());
  const size_t keys_seen = entry.build ? entry.build->keys_seen : 0;
  report.add("percent_indexed",
             entry.build ? ratio_of(keys_seen, std::max(call.keyspace().key_count(kIndexedDb), keys_seen + 1))
                         : 1.0);
  report.add("number_of_uses", entry.uses);
  reply_cursor_figures(report.name("cursor_stats"), call, index);
  if (definition.own_stop_words) report.name("stopwords_list").values(definition.own_stop_words->words());
  {
    Report errors(report.name("Index Errors"));
    report_failures(errors, index.failures());
    errors.status("background indexing status", "OK");  // A build has no way to fail.
  }
  report.name("field statistics").array(definition.fields.size());
  for (const Field& field : definition.fields) reply_field_figures(reply, index, field);
  return kOk;
}

Status ft_tagvals(Call& call) {
  static constexpr Error kUnknownField{"SEARCH_ATTR_BAD No such field"};
  static constexpr Error kNotTags{"SEARCH_ATTR_BAD Not a tag field"};
  if (call.arg_count() != 3) return wrong_arity(call.command());
  const Index* index = RK_TRY(open_index(call, call.arg(1)));
  if (index == nullptr) return kOk;
  const Field* field = index->definition().find_field(call.arg(2));
  if (field == nullptr) return kUnknownField;
  if (field->type != FieldType::kTag) return kNotTags;
  const TermDictionary& tags = index->of(*field).tags();
  call.reply().set(tags.term_count());
  tags.visit_with_prefix("", [&](std::string_view tag, const PostingList& /*postings*/) {
    call.reply().bulk(tag);
    return true;
  });
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.info", ft_info, min_words(2), kRead, {},
     "index", "Gives an index's definition, sizes and errors.", kNotInRead},
    {"ft.tagvals", ft_tagvals, min_words(3), kRead, {},
     "index field", "Gives every tag that a field has in some document.",
     {.categories = category::kSlow | category::kDangerous}},
};
// clang-format on

}  // namespace

void add_info_commands(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
