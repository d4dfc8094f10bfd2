#include "features/search/query/options.hpp"

#include <algorithm>

#include "features/search/arguments.hpp"
#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"

namespace rk::search {
namespace {

Result<Argv> take_parameters(Args& args) {
  static constexpr Error kNotPairs{"SEARCH_ADD_ARGS Parameters must be specified in PARAM VALUE pairs"};
  constexpr size_t kMostParameters = 4096;
  const Argv words = RK_TRY(take_list_for("PARAMS", args));
  if (words.empty() || words.size() % 2 != 0) return kNotPairs;
  if (words.size() / 2 > kMostParameters)
    return fail("SEARCH_LIMIT_OVER A query may have at most {} parameters", kMostParameters);
  for (size_t later = 2; later < words.size(); later += 2) {
    for (size_t earlier = 0; earlier < later; earlier += 2) {
      if (words[earlier] == words[later])
        return fail("SEARCH_ADD_ARGS Duplicate parameter `{}`", words[later]);
    }
  }
  return words;
}

Result<int64_t> take_dialect(Args& args) {
  static constexpr Error kMissing{"SEARCH_PARSE_ARGS Need an argument for DIALECT"};
  static constexpr Error kUnknown{"SEARCH_PARSE_ARGS DIALECT requires a non negative integer >=1 and <= 4"};
  if (!args.more()) return kMissing;
  return parse_integer_between(args.next(), 1, 4, kUnknown);
}

Result<int64_t> take_timeout_ms(Args& args) {
  static constexpr Error kMissing{"SEARCH_PARSE_ARGS Need argument for TIMEOUT"};
  static constexpr Error kMalformed{"SEARCH_PARSE_ARGS TIMEOUT requires a non negative integer"};
  if (!args.more()) return kMissing;
  Result<int64_t> timeout_ms = take_integer_for("TIMEOUT", args);
  if (!timeout_ms.ok()) return kMalformed;
  return timeout_ms;
}

}  // namespace

Result<Scorer> parse_scorer(std::string_view name) {
  // In the order of the enum.
  constexpr std::string_view kNames[] = {"BM25STD",       "BM25STD.NORM", "BM25STD.TANH", "BM25",   "TFIDF",
                                         "TFIDF.DOCNORM", "DISMAX",       "DOCSCORE",     "HAMMING"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) return fail("SEARCH_QUERY_BAD No such scorer {}", name);
  return static_cast<Scorer>(found - kNames);
}

QueryOptions::QueryOptions(const Config& config) {
  const auto& settings = config.of<SearchSettings>();
  dialect = static_cast<int>(*settings.default_dialect);
  timeout_ms = *settings.timeout_ms;
  shortest_prefix = *settings.shortest_prefix;
  most_expansions = *settings.most_expansions;
}

Result<bool> QueryOptions::take_option(Args& args) {
  static constexpr Error kParametersTwice{
      "SEARCH_ADD_ARGS Multiple PARAMS are not allowed. Parameters can be defined only once"};
  static constexpr Error kUnknownLanguage{"SEARCH_QUERY_BAD No such language"};
  if (args.take("DIALECT")) {
    dialect = static_cast<int>(RK_TRY(take_dialect(args)));
  } else if (args.take("PARAMS")) {
    if (!parameters.empty()) return kParametersTwice;
    parameters = RK_TRY(take_parameters(args));
  } else if (args.take("TIMEOUT")) {
    timeout_ms = RK_TRY(take_timeout_ms(args));
  } else if (args.take("VERBATIM")) {
    expands_words = false;
  } else if (args.take("NOSTOPWORDS")) {
    drops_stop_words = false;
  } else if (args.take("SCORER")) {
    scorer = RK_TRY(parse_scorer(RK_TRY(take_word_for("SCORER", args))));
  } else if (args.take("LANGUAGE")) {
    language = find_language(RK_TRY(take_word_for("LANGUAGE", args)));
    if (!language) return kUnknownLanguage;
  } else if (args.take("EXPANDER")) {
    // There are no plug-ins, so any other name is of an expander that does nothing.
    const std::string_view name = RK_TRY(take_word_for("EXPANDER", args));
    expands_words &= name == "DEFAULT" || name == "SBSTEM" || name == "SYNONYM";
  } else if (args.take("SLOP")) {
    slop = RK_TRY(take_integer_for("SLOP", args, INT32_MIN, INT32_MAX));
  } else if (args.take("INORDER")) {
    is_in_order = true;
  } else if (args.take("INKEYS")) {
    only_keys = RK_TRY(take_list_for("INKEYS", args));
  } else if (args.take("INFIELDS")) {
    only_fields = RK_TRY(take_list_for("INFIELDS", args));
  } else if (args.take("PAYLOAD")) {
    payload = RK_TRY(take_word_for("PAYLOAD", args));
  } else if (args.take("BM25STD_TANH_FACTOR")) {
    tanh_factor = RK_TRY(take_integer_for("BM25STD_TANH_FACTOR", args, 1, 10000));
  } else {
    return false;
  }
  return true;
}

Result<std::string_view> QueryOptions::parameter(std::string_view name) const {
  for (size_t place = 0; place < parameters.size(); place += 2) {
    if (parameters[place] == name) return parameters[place + 1];
  }
  return fail("SEARCH_PARAM_NOT_FOUND Parameter not found `{}`", name);
}

}  // namespace rk::search
