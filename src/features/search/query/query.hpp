// Running a query. This is all that FT.SEARCH, FT.AGGREGATE and FT.HYBRID see of the query language.
//
//   Index& index = *RK_TRY(open_index(call, name));
//   Query query = RK_TRY(parse_query(index.definition(), text, options));
//   Matches matches = RK_TRY(find_matches(index, query, options, Scores::kWanted, limit));
#pragma once

#include <string>
#include <vector>

#include "features/search/index/index.hpp"
#include "features/search/match/scoring.hpp"
#include "features/search/query/parser.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

class Profile;

struct Hit {
  DocId doc;
  double score;
};

// The distances that one vector clause of the query yields under a name.
struct Distances {
  Distances(std::string own_name, std::vector<vectors::Match> matches);

  std::vector<DocId> docs() const;
  // Nothing if the document matched through another clause.
  std::optional<double> of(DocId doc) const;
  expression::Value value_of(DocId doc) const;

  std::string name;
  std::vector<vectors::Match> by_doc;  // Sorted.
};

inline constexpr std::string_view kTimeoutWarning = "Timeout limit was reached";
inline constexpr std::string_view kExpansionsWarning = "Max prefix expansions limit was reached";

// It dies with the next change to the keyspace.
struct Matches {
  // Null if no clause yields this name.
  const Distances* find_distances(std::string_view name) const;
  // For a reply in RESP3.
  std::vector<std::string_view> warnings(const TimeLimit& limit) const;

  // Every live document that matches, by rising DocId; or after KNN, nearest first. If the time limit was
  // exceeded, some are missing.
  std::vector<Hit> hits;
  std::vector<Distances> distances;
  bool has_too_many_expansions = false;  // Then some are missing too.
};

enum class Scores : uint8_t { kUnwanted, kWanted };

// Unless the query is for the nearest vectors, it stops after `most_hits`.
Result<Matches> find_matches(const Index& index, const Query& query, const QueryOptions& options,
                             Scores scores, TimeLimit& limit, Profile* profile = nullptr,
                             size_t most_hits = SIZE_MAX);

// Puts hits in the order in which their documents were last written, which is how Redis lists unsorted ones.
void sort_by_age(const Index& index, std::vector<Hit>& hits);

// Why a document matched.
struct MatchDetail {
  std::vector<std::string> terms;  // Sorted, and with the marks of expansions (text_index.hpp).
  Explanation explanation;
};

enum class Explaining : uint8_t { kNo, kYes };

// One for each of these hits of the query, in their order.
Result<std::vector<MatchDetail>> detail_matches(const Index& index, const Query& query,
                                                const QueryOptions& options, std::span<const Hit> hits,
                                                Explaining explaining, TimeLimit& limit);

}  // namespace rk::search
