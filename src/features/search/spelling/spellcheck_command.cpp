// FT.SPELLCHECK: for each word of a query that no document has, the words that it may have been meant for.

#include <algorithm>

#include "features/search/access.hpp"
#include "features/search/group.hpp"
#include "features/search/query/query.hpp"
#include "features/search/spelling/dictionaries.hpp"
#include "features/search/text/edit_distance.hpp"
#include "features/search/text/folding.hpp"

namespace rk::search {
namespace {

constexpr Error kMissingDistance{"DISTANCE arg is given but no DISTANCE comes after"};
constexpr Error kBadDistance{"bad distance given, distance must be a natural number between 1 to 4"};
constexpr Error kMissingDictionary{"TERM arg is given but no TERM params comes after"};
constexpr Error kBadDictionaryUse{"bad format, exclude/include operation was not given"};

struct SpellingOptions {
  int most_edits = 1;
  std::vector<const WordList*> included;
  std::vector<const WordList*> excluded;
  QueryOptions query;
};

Status take_dictionary(Args& args, const SpellingDictionaries& dictionaries, SpellingOptions& options) {
  if (args.remaining() < 2) return kMissingDictionary;
  const bool includes = args.take("INCLUDE");
  if (!includes && !args.take("EXCLUDE")) return kBadDictionaryUse;
  const std::string_view name = args.next();
  const WordList* words = dictionaries.find(name);
  if (words == nullptr) return fail("Dict does not exist: {}", name);
  (includes ? options.included : options.excluded).push_back(words);
  return kOk;
}

Result<SpellingOptions> parse_spelling_options(Call& call) {
  SpellingOptions options{.query = QueryOptions(call.config())};
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("DISTANCE")) {
      if (!args.more()) return kMissingDistance;
      options.most_edits = static_cast<int>(RK_TRY(parse_integer_between(args.next(), 1, 4, kBadDistance)));
    } else if (args.take("TERMS")) {
      RK_TRY(take_dictionary(args, call.engine().feature<SpellingDictionaries>(), options));
    } else if (!RK_TRY(options.query.take_option(args))) {
      args.next();  // Redis passes over what it does not know.
    }
  }
  options.query.drops_stop_words = false;
  return options;
}

struct Correction {
  bool operator==(const Correction&) const = default;

  std::string_view word;
  size_t documents;
};

struct Misspelling {
  std::string word;
  std::vector<Correction> corrections;  // The commonest first.
};

class Proofreader {
 public:
  Proofreader(const Index& index, const SpellingOptions& options, TimeLimit& limit)
      : words_(index.text().words()), options_(options), limit_(limit) {}

  void check(const Node& node, std::vector<Misspelling>& found) {
    for (const Node& child : node.children) check(child, found);
    if (node.kind != Node::Kind::kWord) return;
    std::string word = folded(node.text);
    if (words_.find(word) != nullptr || is_excluded(word)) return;
    std::vector<Correction> corrections = corrections_for(word, node.text_fields);
    found.push_back({std::move(word), std::move(corrections)});
  }

 private:
  bool is_excluded(std::string_view word) const {
    return std::ranges::any_of(options_.excluded, [&](const WordList* list) {
      const WordList::Iterator first = list->first_with(word);
      return first != list->end() && first->folded_text() == word;
    });
  }

  bool occurs_in(const TextFields& fields, const PostingList& postings) {
    if (fields.all()) return true;
    PostingList::Reader reader(postings);
    for (DocId doc = reader.seek(0); doc != kNoDoc && !limit_.is_over(); doc = reader.seek(doc + 1)) {
      for (OccurrenceReader occurrence(reader.detail()); occurrence.next();) {
        if (fields[occurrence->text_field]) return true;
      }
    }
    return false;
  }

  std::vector<Correction> corrections_for(std::string_view word, const TextFields& fields) {
    std::vector<Correction> corrections;
    words_.visit_near(word, options_.most_edits, limit_,
                      [&](std::string_view near, const PostingList& postings) {
                        if (!near.empty() && occurs_in(fields, postings))
                          corrections.push_back({near, postings.size()});
                        return true;
                      });
    for (const WordList* list : options_.included) add_from(*list, word, corrections);
    const auto order = [](const Correction& each) { return std::pair(SIZE_MAX - each.documents, each.word); };
    std::ranges::sort(corrections, {}, order);
    corrections.erase(std::unique(corrections.begin(), corrections.end()), corrections.end());
    return corrections;
  }

  // The index has already had its say on the words that it has.
  void add_from(const WordList& list, std::string_view word, std::vector<Correction>& corrections) {
    const auto seek = [&](std::string_view start) { return list.first_with(start); };
    EditDistance(word, options_.most_edits)
        .visit_near(list, std::mem_fn(&Word::folded_text), seek, limit_, [&](const Word& near) {
          if (words_.find(near.text()) == nullptr) corrections.push_back({near.text(), 0});
          return true;
        });
  }

  const TermDictionary& words_;
  const SpellingOptions& options_;
  TimeLimit& limit_;
};

void reply_with_misspelling(Reply& reply, const Misspelling& misspelling, size_t document_count) {
  if (!reply.speaks_resp3()) {
    reply.array(3);
    reply.simple("TERM");
  }
  reply.bulk(misspelling.word);
  reply.array(misspelling.corrections.size());
  for (const auto& [word, documents] : misspelling.corrections) {
    const double share =
        documents == 0 ? 0 : static_cast<double>(documents) / static_cast<double>(document_count);
    if (reply.speaks_resp3()) {
      reply.map(1);
      reply.field(word, share);
    } else {
      reply.array_of(share, word);
    }
  }
}

Status spellcheck(Call& call) {
  const Index* index = RK_TRY(open_index(call, call.arg(1)));
  if (index == nullptr) return kOk;
  const SpellingOptions options = RK_TRY(parse_spelling_options(call));
  const Query query = RK_TRY(parse_query(index->definition(), call.arg(2), options.query));
  TimeLimit limit(call.engine().clock, options.query.timeout_ms);
  std::vector<Misspelling> misspellings;
  Proofreader(*index, options, limit).check(query.root, misspellings);
  RK_TRY(check_timeout(call, limit));

  Reply& reply = call.reply();
  if (reply.speaks_resp3()) {
    reply.map(1);
    reply.simple("results");
    reply.map(misspellings.size());
  } else {
    reply.array(misspellings.size());
  }
  for (const Misspelling& each : misspellings) reply_with_misspelling(reply, each, index->documents().size());
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.spellcheck", spellcheck, min_words(3), kRead, {},
     "index query [DISTANCE distance] [TERMS <INCLUDE | EXCLUDE> dictionary] [DIALECT dialect]",
     "Suggests corrections for the words of a query that no document has.", kNotInRead},
};
// clang-format on

}  // namespace

void add_spellcheck_command(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
