// The arguments of FT.HYBRID. They have views of the command's words.
#pragma once

#include "features/search/aggregate/clauses.hpp"
#include "features/search/query/query.hpp"
#include "features/search/reply_options.hpp"

namespace rk::search::hybrid {

// VSIM
struct VectorSearch {
  const Field* field = nullptr;
  std::string_view parameter;  // Without its $.
  size_t count = 10;
  std::optional<double> radius;                                 // If there is one, the count does not apply.
  std::vector<std::pair<std::string, std::string>> attributes;  // As a VectorClause has them.
  std::optional<std::string_view> filter;
  std::optional<std::string_view> score_name;
};

// COMBINE
struct Fusion {
  enum class Method : uint8_t { kReciprocalRank, kLinear };

  Method method = Method::kReciprocalRank;
  size_t window = 20;  // How many of each search's best documents take part.
  double constant = 60;
  double text_weight = 0.3;
  double vector_weight = 0.7;
  std::optional<std::string_view> score_name;
};

struct Request {
  QueryOptions options;
  std::string_view text_query;
  std::optional<std::string_view> text_score_name;
  VectorSearch vectors;
  Fusion fusion;
  aggregate::Clauses clauses;  // Those of LOAD are first, wherever they were written.
  Format format = Format::kString;
};

// `args` starts after the index's name.
Result<Request> parse_request(const Config& config, const Definition& definition, Args args);

}  // namespace rk::search::hybrid
