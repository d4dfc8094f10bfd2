// What a command can say about how its query is read and run.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "features/search/text/language.hpp"
#include "redkite/engine/args.hpp"

namespace rk {
struct Config;
}

namespace rk::search {

enum class Scorer : uint8_t {
  kBm25Standard,
  kBm25Normalised,
  kBm25Tanh,
  kBm25Legacy,
  kTfidf,
  kTfidfByLength,
  kDismax,
  kDocumentScore,
  kHamming,
};

Result<Scorer> parse_scorer(std::string_view name);

// Its views are of the command's words.
struct QueryOptions {
  // With the server's defaults.
  explicit QueryOptions(const Config& config);

  // Consumes the next option if it is one of PARAMS, DIALECT, TIMEOUT, VERBATIM, NOSTOPWORDS, SCORER,
  // LANGUAGE, EXPANDER, SLOP, INORDER, INKEYS, INFIELDS, PAYLOAD and BM25STD_TANH_FACTOR. Returns whether it
  // was.
  Result<bool> take_option(Args& args);
  Result<std::string_view> parameter(std::string_view name) const;

  int dialect;
  int64_t timeout_ms;  // Zero means none.
  Argv parameters;     // Names and values in turn.
  bool expands_words = true;
  bool drops_stop_words = true;
  std::optional<Language> language;
  Scorer scorer = Scorer::kBm25Standard;
  int64_t tanh_factor = 4;
  std::optional<int64_t> slop;
  bool is_in_order = false;
  std::optional<Argv> only_keys;
  Argv only_fields;
  std::string_view payload;
  size_t shortest_prefix;
  size_t most_expansions;
};

}  // namespace rk::search
