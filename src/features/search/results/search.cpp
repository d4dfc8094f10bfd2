#include "features/search/results/search.hpp"

#include <algorithm>

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/query/profile.hpp"
#include "features/search/results/ranking.hpp"
#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"

namespace rk::search {
namespace {

void reply_explanation(Reply& reply, const Explanation& explanation) {
  if (!explanation.parts.empty()) reply.array(2);
  reply.simple(explanation.text);
  if (!explanation.parts.empty()) reply.array(explanation.parts.size());
  for (const Explanation& part : explanation.parts) reply_explanation(reply, part);
}

class ResultWriter {
 public:
  ResultWriter(Reply& reply, const Index& index, const SearchRequest& request, const Matches& matches,
               JsonForm form, TimeLimit limit)
      : reply_(reply), index_(index), request_(request), matches_(matches), form_(form), limit_(limit) {
    const Definition& definition = index.definition();
    if (request.returned) {
      for (const auto& [source, name] : *request.returned)
        shown_.push_back({name, Selector(definition, source)});
    } else if (request.sort_by && definition.find_field(*request.sort_by) != nullptr) {
      shown_.push_back({*request.sort_by, Selector(definition, *request.sort_by)});
    }
  }

  // `details` is empty unless the request needs them. Once the time for writing is over, the reply is cut
  // short.
  void write(std::span<const Ranked> page, std::span<const MatchDetail> details,
             const TimeLimit& search_limit) {
    const auto write_results = [&](auto write_result) {
      size_t place = 0;
      for (; place < page.size() && !limit_.is_over(); ++place) {
        if (request_.shows_content && place % kPrefetchedResults == 0) prefetch(page.subspan(place));
        detail_ = details.empty() ? nullptr : &details[place];
        write_result(page[place]);
      }
      return place;
    };
    if (!reply_.speaks_resp3()) {
      const Reply::Open list = reply_.open();
      reply_.value(matches_.hits.size());
      const size_t count =
          write_results([this](const Ranked& result) { write_parts(result, [](std::string_view) {}); });
      reply_.close(list, 1 + count * part_count());
      return;
    }
    begin_results_map(reply_, form_);
    const Reply::Open list = reply_.open();
    reply_.close(list, write_results([this](const Ranked& result) {
                   reply_.map(part_count() + 1);
                   write_parts(result, [this](std::string_view name) { reply_.simple(name); });
                   reply_.simple("values");
                   reply_.array(0);
                 }));
    end_results_map(reply_, matches_.hits.size(),
                    matches_.warnings(limit_.was_exceeded() ? limit_ : search_limit));
  }

 private:
  struct Shown {
    std::string_view name;
    Selector selector;
  };

  static constexpr size_t kPrefetchedResults = 16;
  static constexpr size_t kBytesPerStep = 64;

  void prefetch(std::span<const Ranked> results) const {
    DocId docs[kPrefetchedResults];
    const size_t count = std::min(results.size(), kPrefetchedResults);
    for (size_t place = 0; place < count; ++place) docs[place] = results[place].hit.doc;
    index_.prefetch_stored({docs, count});
  }

  size_t part_count() const {
    return 1 + request_.shows_scores + request_.shows_payloads + request_.shows_sort_keys +
           request_.shows_content;
  }

  void write_parts(const Ranked& result, auto write_name) {
    const DocId doc = result.hit.doc;
    write_name("id");
    reply_.bulk(index_.documents().key(doc));
    if (request_.shows_scores) {
      write_name("score");
      if (request_.explains_scores) reply_.array(2);
      reply_.real(result.hit.score);
      if (request_.explains_scores) reply_explanation(reply_, detail_->explanation);
    }
    if (request_.shows_payloads) {
      write_name("payload");
      reply_.value(index_.payload_of(doc));
    }
    if (request_.shows_sort_keys) {
      write_name("sortkey");
      write_sort_key(result.sort_key.plain());
    }
    if (request_.shows_content) {
      write_name("extra_attributes");
      write_content(doc);
    }
  }

  void write_sort_key(expression::Value key) {
    if (key.is_number()) {
      reply_.bulk(fmt::format("#{:.17g}", key.number()));
    } else if (key.is_text()) {
      reply_.bulk(fmt::format("${}", key.text()));
    } else {
      reply_.null();
    }
  }

  bool is_returned(std::string_view name) const { return std::ranges::count(shown_, name, &Shown::name) > 0; }

  // As in Redis, the fields that only steer the index are not part of the content.
  bool is_hidden(std::string_view name) const {
    const Definition& definition = index_.definition();
    return name == definition.score_field || name == definition.language_field ||
           name == definition.payload_field;
  }

  void write_content(DocId doc) {
    const Reply::Open content = reply_.open();
    field_count_ = 0;
    arena_.clear();
    for (const Distances& distances : matches_.distances) {
      if (!request_.returned || is_returned(distances.name))
        write_field(distances.name, distances.value_of(doc));
    }
    std::optional<StoredDocument> document;
    const auto stored = [&]() -> const StoredDocument& {
      return document ? *document : document.emplace(index_.stored(doc));
    };
    for (const auto& [name, selector] : shown_) {
      // A path with many matches can take long, however little it finds.
      const bool may_be_slow = selector.json_path() != nullptr && !selector.json_path()->is_definite();
      if (limit_.is_over(may_be_slow ? TimeLimit::kStepsPerReading : 1)) break;
      if (matches_.find_distances(name) != nullptr) continue;
      if (const Distances* renamed = matches_.find_distances(selector.path())) {
        write_field(name, renamed->value_of(doc));
      } else if (selector.path() == "__key") {
        write_field(name, expression::Value::of(index_.documents().key(doc)));
      } else if (!request_.returned && !stored().is_json() && selector.path() == name) {
        const std::optional<StoredText> text = stored().hash_field(name);
        if (text) write_part(stored(), selector.field(), name, expression::Value::of(text->view()));
      } else {
        write_part(stored(), selector.field(), name, stored().value_of(selector, form_, arena_));
      }
    }
    if (!request_.returned) {
      stored().for_each_part(form_, arena_, [&](std::string_view name, expression::Value value) {
        if (is_returned(name) || is_hidden(name)) return;
        write_part(stored(), detail_ == nullptr ? nullptr : index_.definition().find_field(name), name,
                   value);
      });
    }
    reply_.close(content, field_count_, Reply::Shape::kMap);
  }

  void write_part(const StoredDocument& document, const Field* field, std::string_view name,
                  expression::Value value) {
    if (detail_ == nullptr || field == nullptr || !value.is_text()) return write_field(name, value);
    const std::optional<std::string> excerpt =
        make_excerpt(index_, *field, value.text(), index_.language_of(document), detail_->terms,
                     request_.highlighting, request_.summarizing);
    limit_.is_over(value.bytes());
    write_field(name, excerpt ? expression::Value::of(*excerpt) : value);
  }

  void write_field(std::string_view name, expression::Value value) {
    if (value.is_missing()) return;
    ++field_count_;
    limit_.is_over(value.bytes() / kBytesPerStep);
    reply_.bulk(name);
    reply_value(reply_, value, form_);
  }

  Reply& reply_;
  const Index& index_;
  const SearchRequest& request_;
  const Matches& matches_;
  JsonForm form_;
  TimeLimit limit_;
  std::vector<Shown> shown_;  // What RETURN names, or else the sort field.

  // Of the result that is being written.
  const MatchDetail* detail_ = nullptr;
  size_t field_count_ = 0;
  expression::Arena arena_;
};

Result<std::vector<MatchDetail>> details_for(const Call& call, const Index& index,
                                             const SearchRequest& request, std::span<const Ranked> page) {
  if (!request.explains_scores && !request.highlighting && !request.summarizing)
    return std::vector<MatchDetail>();
  std::vector<Hit> hits;
  for (const Ranked& result : page) hits.push_back(result.hit);
  // It has time of its own, so that what was found in time can be shown.
  TimeLimit limit(call.engine().clock, request.options.timeout_ms);
  return detail_matches(index, request.query, request.options, hits,
                        request.explains_scores ? Explaining::kYes : Explaining::kNo, limit);
}

Status ft_search(Call& call) { return run_search(call, call.arg(1), Args(call.args_from(2)), nullptr); }

// clang-format off
constexpr Command kCommands[] = {
    {"ft.search", ft_search, min_words(3), kRead, {},
     "index query [NOCONTENT] [VERBATIM] [NOSTOPWORDS] [WITHSCORES] [EXPLAINSCORE] [WITHPAYLOADS] [WITHSORTKEYS] "
     "[FILTER field min max] [GEOFILTER field longitude latitude radius unit] [INKEYS count key [key ...]] "
     "[INFIELDS count field [field ...]] [RETURN count source [source ...]] "
     "[SUMMARIZE [FIELDS count field [field ...]] [FRAGS count] [LEN words] [SEPARATOR text]] "
     "[HIGHLIGHT [FIELDS count field [field ...]] [TAGS open close]] [SLOP words] [INORDER] [LANGUAGE language] "
     "[SCORER scorer] [PAYLOAD payload] [SORTBY field [ASC | DESC]] [LIMIT offset count] [TIMEOUT milliseconds] "
     "[PARAMS count name value [name value ...]] [DIALECT dialect]",
     "Gives the documents that match a query."},
};
// clang-format on

}  // namespace

Status run_search(Call& call, std::string_view index_name, Args query_and_options, Profile* profile) {
  const Index* index = RK_TRY(open_index(call, index_name));
  if (index == nullptr) return kOk;
  const SearchRequest request =
      RK_TRY(parse_search_request(index->definition(), call.config(), query_and_options));
  const JsonForm form =
      RK_TRY(json_form(call.reply(), index->definition(), request.options.dialect, request.format));
  TimeLimit limit(call.engine().clock, request.options.timeout_ms);
  const bool needs_scores = request.page.count > 0 && (request.shows_scores || !request.sort_by);
  const Matches matches =
      RK_TRY(find_matches(*index, request.query, request.options,
                          needs_scores ? Scores::kWanted : Scores::kUnwanted, limit, profile));
  expression::Arena arena;
  const std::vector<Ranked> page = RK_TRY(rank_page(*index, request, matches, form, arena, limit));
  RK_TRY(check_timeout(call, limit));
  if (profile != nullptr) profile->add_step("Sorter", page.size());
  const std::vector<MatchDetail> details = RK_TRY(details_for(call, *index, request, page));
  if (profile != nullptr) profile->begin_reply(call.reply());
  // Writing has time of its own too. A reply that has begun cannot become an error, so if running out of time
  // must be one, the reply is written whole.
  const bool must_be_whole = *call.config().of<SearchSettings>().on_timeout == OnTimeout::kFail;
  const TimeLimit writing_limit(call.engine().clock, must_be_whole ? 0 : request.options.timeout_ms);
  ResultWriter(call.reply(), *index, request, matches, form, writing_limit).write(page, details, limit);
  if (profile != nullptr && request.shows_content) profile->add_step("Loader", page.size());
  return kOk;
}

void add_search_commands(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
