// The order of a sorted set: by score, then by name. Scores are never NaN.
#pragma once

#include <cstddef>
#include <string_view>

namespace rk {

struct Scored {
  std::string_view name;
  double score = 0;

  friend bool operator<(const Scored& a, const Scored& b) {
    return a.score != b.score ? a.score < b.score : a.name < b.name;
  }
};

struct Ranked {
  size_t rank;
  double score;
};

// The ranks from `begin` up to, but not including, `end`.
struct Ranks {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
};

enum class Order { kAscending, kDescending };

// A place between two elements.
class Cut {
 public:
  // Which side of the elements that compare equal.
  enum Side : bool { kBefore, kAfter };

  Cut(Side side, double score) : at_{"", score}, by_(By::kScore), side_(side) {}
  // Means something only where all scores are equal.
  Cut(Side side, std::string_view name) : at_{name}, by_(By::kName), side_(side) {}
  Cut(Side side, Scored element) : at_(element), by_(By::kBoth), side_(side) {}

  // Whether an element lies before this cut. Reading a name may miss the cache, so it is asked for last.
  template <class GetName>
  bool follows(double score, GetName name) const {
    if (by_ != By::kName && score != at_.score) return score < at_.score;
    if (by_ == By::kScore) return side_ == kAfter;
    const int comparison = name().compare(at_.name);
    return comparison < 0 || (comparison == 0 && side_ == kAfter);
  }

 private:
  enum class By : char { kScore, kName, kBoth };

  Scored at_;
  By by_;
  Side side_;
};

}  // namespace rk
