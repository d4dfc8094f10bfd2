// The arguments of FT.SEARCH.
#pragma once

#include "features/search/query/node.hpp"
#include "features/search/query/options.hpp"
#include "features/search/reply_options.hpp"
#include "features/search/results/excerpts.hpp"

namespace rk::search {

// It has views of the command's words, and points to the definition's fields.
struct SearchRequest {
  struct Returned {
    std::string_view source;
    std::string_view name;
  };

  QueryOptions options;
  Query query;
  ResultPage page;
  std::optional<std::string_view> sort_by;
  bool is_descending = false;

  bool shows_content = true;
  bool shows_scores = false;
  bool explains_scores = false;
  bool shows_payloads = false;
  bool shows_sort_keys = false;
  std::optional<std::vector<Returned>> returned;  // Without RETURN, everything is.
  std::optional<Highlighting> highlighting;
  std::optional<Summarizing> summarizing;
  Format format = Format::kString;
};

// `args` begins with the query.
Result<SearchRequest> parse_search_request(const Definition& definition, const Config& config, Args args);

}  // namespace rk::search
