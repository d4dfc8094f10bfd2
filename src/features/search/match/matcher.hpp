// A matcher finds the documents that satisfy one clause of a query, by rising DocId.
//
// Its owner either drives it with `seek`, or asks it about other matchers' finds with `matches`. It keeps to
// one of the two, and never goes back. Once the query's time is over, either may give a wrong answer.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "features/search/match/scoring.hpp"

namespace rk::search {

using Positions = std::vector<uint32_t>;

class Matcher {
 public:
  virtual ~Matcher() = default;

  // At least about as many as will match.
  virtual size_t estimate() const = 0;
  // The first match at or after `target`, or kNoDoc.
  virtual DocId seek(DocId target) = 0;
  virtual bool matches(DocId doc) { return seek(doc) == doc; }

  // The rest are about the document that it has just matched.
  virtual double score(const Scoring& scoring, Explanations why) = 0;
  // Of its words, in no particular order.
  virtual void add_positions(Positions& /*positions*/) {}
  virtual void add_terms(std::vector<std::string>& /*terms*/) {}
  // How far apart its parts stand, as a divisor of the score.
  virtual uint32_t distance() { return 1; }
};

using Matchers = std::vector<std::unique_ptr<Matcher>>;

}  // namespace rk::search
