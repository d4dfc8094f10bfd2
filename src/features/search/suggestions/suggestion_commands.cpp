#include <cmath>

#include "features/search/group.hpp"
#include "features/search/suggestions/completion.hpp"
#include "features/search/suggestions/suggestions.hpp"
#include "features/search/text/folding.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search {
namespace {

constexpr Error kInvalidScore{"ERR invalid score"};
constexpr Error kMissingPayload{"Invalid payload: Expected an argument, but none provided"};
constexpr Error kPrefixHasTooManyBytes{"Invalid query length"};
constexpr Error kPrefixHasTooManyLetters{"Invalid query"};
constexpr size_t kMostPrefixLetters = 99;
constexpr size_t kMostPrefixBytes = 199;

Status sugadd(Call& call) {
  if (call.arg_count() > 7) return wrong_arity(call.command());
  bool increments = false;
  std::string_view payload;
  for (Args args(call.args_from(4)); args.more();) {
    if (args.take("INCR")) {
      increments = true;
    } else if (args.take("PAYLOAD")) {
      if (!args.more()) return kMissingPayload;
      payload = args.next();
    } else {
      return fail("Unknown argument `{}`", args.next());
    }
  }
  auto suggestions = RK_TRY(call.edit<Suggestions>(call.arg(1), event::kNone));
  const std::string_view text = call.arg(2);
  auto score = static_cast<float>(RK_TRY(parse_double(call.arg(3), kInvalidScore)));
  if (score == 0 || !Word::can_be(text)) return call.reply().value(suggestions->size());

  if (const Word* old = suggestions->find(text)) {
    if (increments) score += old->score;
    if (payload.empty()) payload = old->payload();
  }
  if (std::isnan(score)) return kInvalidScore;
  suggestions->set({text, score, payload});
  return call.reply().value(suggestions->size());
}

struct SuggetOptions {
  Typos typos = Typos::kNone;
  bool with_scores = false;
  bool with_payloads = false;
  bool trims = false;
  size_t most = 5;
};

Result<int64_t> take_max(Args& args) {
  static constexpr Error kMissing{"SEARCH_PARSE_ARGS MAX: Expected an argument, but none provided"};
  static constexpr Error kMalformed{"SEARCH_PARSE_ARGS MAX: Could not convert argument to expected type"};
  static constexpr Error kOutOfRange{"SEARCH_PARSE_ARGS MAX: Value is outside acceptable bounds"};
  if (!args.more()) return kMissing;
  const int64_t most = RK_TRY(parse_integer(args.next(), kMalformed));
  if (most < 1 || most > UINT32_MAX) return kOutOfRange;
  return most;
}

Result<SuggetOptions> parse_sugget_options(Args args) {
  SuggetOptions options;
  while (args.more()) {
    if (args.take("FUZZY")) {
      options.typos = Typos::kOne;
    } else if (args.take("WITHSCORES")) {
      options.with_scores = true;
    } else if (args.take("WITHPAYLOADS")) {
      options.with_payloads = true;
    } else if (args.take("TRIM")) {
      options.trims = true;
    } else if (args.take("MAX")) {
      options.most = RK_TRY(take_max(args));
    } else {
      return fail("SEARCH_PARSE_ARGS Unrecognized argument: {}", args.next());
    }
  }
  return options;
}

Status sugget(Call& call) {
  if (call.arg_count() > 10) return wrong_arity(call.command());
  const std::string_view prefix = call.arg(2);
  if (prefix.size() > kMostPrefixBytes) return kPrefixHasTooManyBytes;
  const SuggetOptions options = RK_TRY(parse_sugget_options(Args(call.args_from(3))));
  const auto suggestions = RK_TRY(call.read<Suggestions>(call.arg(1)));
  Reply& reply = call.reply();
  if (!suggestions.exists()) return reply.array(0);
  if (count_letters(prefix) > kMostPrefixLetters) return kPrefixHasTooManyLetters;

  std::vector<Completion> best = complete(suggestions->words(), prefix, options.typos, options.most);
  while (options.trims && best.size() > 1 && best.back().rank < best.front().rank / 10) best.pop_back();
  reply.array(best.size() * (1 + (options.with_scores ? 1 : 0) + (options.with_payloads ? 1 : 0)));
  for (const auto& [word, rank] : best) {
    reply.bulk(word->text());
    if (options.with_scores) reply.real(rank);
    if (options.with_payloads)
      reply.value(word->payload().empty() ? std::nullopt : std::optional(word->payload()));
  }
  return kOk;
}

Status sugdel(Call& call) {
  if (call.arg_count() > 3) return wrong_arity(call.command());
  auto suggestions = RK_TRY(call.edit<Suggestions>(call.arg(1), event::kNone));
  return call.reply().integer(suggestions->erase(call.arg(2)) ? 1 : 0);
}

Status suglen(Call& call) {
  if (call.arg_count() > 2) return wrong_arity(call.command());
  return call.reply().value(RK_TRY(call.read<Suggestions>(call.arg(1)))->size());
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.sugadd", sugadd, min_words(4), kWrite | kGrows, {key(use::kReadUpdate)},
     "key string score [INCR] [PAYLOAD payload]", "Adds a suggestion, or changes its score."},
    {"ft.sugget", sugget, min_words(3), kRead, {key(use::kRead)},
     "key prefix [FUZZY] [WITHSCORES] [WITHPAYLOADS] [TRIM] [MAX max]", "Gives the best suggestions for a prefix."},
    {"ft.sugdel", sugdel, min_words(3), kWrite, {key(use::kReadUpdate)},
     "key string", "Removes a suggestion."},
    {"ft.suglen", suglen, min_words(2), kRead, {key(use::kRead)},
     "key", "Counts a key's suggestions."},
};
// clang-format on

}  // namespace

void add_suggestion_commands(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
