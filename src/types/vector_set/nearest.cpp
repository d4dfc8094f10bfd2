// A filter takes far longer than a distance. So a walk ignores it, and it is then tried on the nearest nodes
// first. If too few of them pass, a wider walk follows, or a scan once that would be quicker.

#include "types/vector_set/nearest.hpp"

#include <algorithm>
#include <numeric>

namespace rk::vector_set {
namespace {

constexpr size_t kWidthPerMatch = 100;
constexpr size_t kWidening = 4;
// Adding to a walk's pool takes time in proportion to its width.
constexpr size_t kWidestWalk = 16384;
// Against a node of a scan.
constexpr size_t kCostOfWalkedNode = 3;
constexpr size_t kNodesAtOnce = 64;

class NearestSearch {
 public:
  NearestSearch(const VectorBox& set, const Vector& probe, const Query& query)
      : set_(set),
        probe_(probe),
        query_(query),
        count_(std::min(query.count, set.size())),
        limit_(query.farthest) {
    matches_.reserve(count_);
  }

  std::vector<Match> run() && {
    if (query_.is_exact || !walk()) scan();
    std::sort(matches_.begin(), matches_.end());
    return std::move(matches_);
  }

 private:
  bool is_worth_walking(size_t width) const {
    return width <= kWidestWalk && width * set_.graph().options().m * kCostOfWalkedNode < set_.size();
  }

  // Returns whether that has settled the matches.
  bool walk() {
    const size_t widest = query_.widest.value_or(count_ * kWidthPerMatch);
    for (size_t width = std::max(query_.width, count_); is_worth_walking(width);
         width = std::min(width * kWidening, widest)) {
      matches_.clear();
      const std::span<const vectors::Candidate> pool = set_.walk(probe_, width);
      // Then the walk was trapped in a part of the graph.
      if (pool.size() < width) break;
      // A walk misses more of the nodes that belong near the end of its pool.
      const size_t trusted = query_.filter ? width / 2 : width;
      for (const vectors::Candidate& candidate : pool.first(trusted)) {
        if (candidate.estimate > limit_) return true;
        if (passes(candidate.node)) matches_.push_back({candidate.estimate, candidate.node});
        if (matches_.size() == count_) return true;
      }
      if (width < widest) continue;
      matches_.clear();
      consider(set_.nodes_met());
      return true;
    }
    matches_.clear();
    return false;
  }

  void scan() {
    Node nodes[kNodesAtOnce];
    for (size_t first = 0; first < set_.size(); first += kNodesAtOnce) {
      std::iota(std::begin(nodes), std::end(nodes), first);
      consider({nodes, std::min(kNodesAtOnce, set_.size() - first)});
    }
  }

  void consider(std::span<const Node> nodes) {
    float distances[kNodesAtOnce];
    for (size_t first = 0; first < nodes.size(); first += kNodesAtOnce) {
      const std::span<const Node> some = nodes.subspan(first, std::min(kNodesAtOnce, nodes.size() - first));
      set_.vectors().estimate(probe_, some, distances);
      for (size_t i = 0; i < some.size(); ++i) {
        if (distances[i] <= limit_ && passes(some[i])) keep({distances[i], some[i]});
      }
    }
  }

  // Once they are enough, the matches are a heap with the farthest on top.
  void keep(Match match) {
    if (matches_.size() < count_) {
      matches_.push_back(match);
      if (matches_.size() < count_) return;
      std::make_heap(matches_.begin(), matches_.end());
    } else {
      std::pop_heap(matches_.begin(), matches_.end());
      matches_.back() = match;
      std::push_heap(matches_.begin(), matches_.end());
    }
    limit_ = std::nextafter(double{matches_.front().distance}, -1.0);
  }

  bool passes(Node node) const {
    return !query_.filter || query_.filter->accepts(set_.names().attributes_of(node));
  }

  const VectorBox& set_;
  const Vector& probe_;
  const Query& query_;
  size_t count_;
  double limit_;  // Nothing farther can match.
  std::vector<Match> matches_;
};

}  // namespace

std::vector<Match> find_nearest(const VectorBox& set, const Vector& probe, const Query& query) {
  return NearestSearch(set, probe, query).run();
}

}  // namespace rk::vector_set
