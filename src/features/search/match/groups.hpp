// The matchers that combine others.
#pragma once

#include "features/search/match/matcher.hpp"
#include "features/search/match/proximity.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

// Which of a union's matching parts make its score.
enum class Counted : uint8_t { kEveryPart, kFirstPart };

// There is at least one part.
std::unique_ptr<Matcher> match_all(Matchers parts, Proximity proximity, double weight, TimeLimit& limit);
std::unique_ptr<Matcher> match_any(Matchers parts, Counted counted, double weight);
std::unique_ptr<Matcher> match_not(std::unique_ptr<Matcher> part, const DocumentTable& documents,
                                   TimeLimit& limit);
// It matches every document, and `part` only adds to the score.
std::unique_ptr<Matcher> match_optional(std::unique_ptr<Matcher> part, const DocumentTable& documents,
                                        double weight);

}  // namespace rk::search
