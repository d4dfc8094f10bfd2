// The arguments of FT.AGGREGATE.
#pragma once

#include "features/search/aggregate/clauses.hpp"
#include "features/search/aggregate/cursors.hpp"
#include "features/search/query/query.hpp"
#include "features/search/reply_options.hpp"

namespace rk::search::aggregate {

// What the total must count.
enum class Counting : uint8_t {
  kUsual,
  kAll,       // WITHCOUNT
  kAnything,  // WITHOUTCOUNT, which is the default in dialect 4.
};

struct Request {
  std::string_view query;
  QueryOptions options;
  size_t most_rows;
  Clauses clauses;
  Scores scores = Scores::kUnwanted;
  Counting counting = Counting::kUsual;
  std::optional<CursorOptions> cursor;
  Format format = Format::kString;
  JsonForm form = {};
};

// `args` starts with the query.
Result<Request> parse_request(const Call& call, const Definition& definition, Args args);

}  // namespace rk::search::aggregate
