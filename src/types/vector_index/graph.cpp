#include "types/vector_index/graph.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "types/vector_index/kernels.hpp"

namespace rk::vectors {
namespace {

constexpr int kHighestLevel = 15;
// More double the cost of a removal, and gain no recall.
constexpr size_t kMostTriesToMend = 5;

GraphOptions within_limits(GraphOptions options) {
  options.m = std::clamp(options.m, 2U, GraphOptions::kMaxM);
  options.ef_construction = std::max(options.ef_construction, options.m);
  return options;
}

}  // namespace

Graph::Graph(GraphOptions options, const Points& points, NodeSet& met)
    : options_(within_limits(options)),
      fewest_links_(std::max(2U, options_.m / 4)),
      points_(points),
      links_(options_.m),
      walk_(points, links_, met) {}

// The same writes make the same graph, on a replica and in a test.
int Graph::draw_level() {
  int level = 0;
  for (uint64_t bits = stable_hash_of("level", ++draws_); bits % options_.m == 0; bits /= options_.m) {
    if (++level == kHighestLevel) break;
  }
  return level;
}

void Graph::append(uint32_t width) {
  const Node node = links_.size();
  RK_CHECK(node < Candidate::kMostNodes);
  if (!points_.is_regular(node)) return links_.append(0);
  const int own_level = draw_level();
  links_.append(own_level);
  if (entry_ != kNoNode) {
    const Goal goal{points_[node], Goal::Purpose::kLinking, std::max(width, options_.m)};
    Node start = descend(goal, own_level);
    for (int level = std::min(own_level, top_level()); level >= 0; --level) {
      const std::span<const Candidate> candidates = walk_.run(goal, start, level);
      start = candidates.front().node;
      connect(node, level, candidates);
    }
  }
  if (own_level > top_level()) entry_ = node;
}

void Graph::adopt_node(int level) {
  RK_CHECK(links_.size() < Candidate::kMostNodes);
  links_.append(level);
  if (level > top_level()) entry_ = links_.size() - 1;
}

void Graph::adopt_link(Node earlier, int level) {
  const Node node = links_.size() - 1;
  if (!links_.is_full(node, level)) try_to_link(node, earlier, level);
}

void Graph::finish_adopting() {
  for (Node node = 0; node < links_.size(); ++node) {
    if (links_.of(node, 0).empty()) reconnect(node, 0);
  }
}

std::span<const Candidate> Graph::search(const Goal& goal) {
  if (entry_ == kNoNode) return {};
  return walk_.run(goal, descend(goal, 0), 0);
}

// Gives the node at which to enter this level.
Node Graph::descend(const Goal& goal, int level) {
  const Goal step{goal.probe,
                  goal.purpose == Goal::Purpose::kLinking ? goal.purpose : Goal::Purpose::kDescent};
  Node node = entry_;
  for (int above = links_.level_of(entry_); above > level; --above) {
    node = walk_.run(step, node, above).front().node;
  }
  return node;
}

void Graph::connect(Node node, int level, std::span<const Candidate> candidates) {
  const auto is_new = [&](Node other) { return other != node && !links_.has(node, other, level); };
  for (const Candidate& candidate : candidates) {
    if (links_.of(node, level).size() >= options_.m) return;
    if (is_shadowed({candidate.estimate, candidate.node}, links_.of(node, level))) continue;
    if (is_new(candidate.node)) try_to_link(node, candidate.node, level);
  }
  for (const Candidate& candidate : candidates) {
    if (!is_needy(node, level)) return;
    if (is_new(candidate.node)) try_to_link(node, candidate.node, level);
  }
  if (!links_.of(node, level).empty()) return;
  // Everything near is full and can spare nothing. Stepping into the middle of a link costs nobody one.
  for (const Candidate& candidate : candidates) {
    if (candidate.node == node) continue;
    const Node far_end = links_.of(candidate.node, level).front();
    links_.unlink(candidate.node, far_end, level);
    links_.link(node, candidate.node, level);
    return links_.link(node, far_end, level);
  }
}

void Graph::try_to_link(Node node, Node other, int level) {
  if (links_.is_full(other, level)) {
    const Node dropped = link_to_give_up(other, node, level);
    if (dropped == node) return;
    links_.unlink(other, dropped, level);
  }
  links_.link(node, other, level);
}

// The farthest that is shadowed, or else the farthest, of those that can spare a link. It may be the
// newcomer.
Node Graph::link_to_give_up(Node full, Node newcomer, int level) {
  const std::span<const Node> links = links_.of(full, level);
  nodes_.assign(links.begin(), links.end());
  nodes_.push_back(newcomer);
  sort_by_spacing(full, nodes_, sorted_);
  std::ranges::transform(sorted_, nodes_.begin(), &Neighbour::node);
  Node farthest = kNoNode;
  for (size_t i = sorted_.size(); i-- > 0;) {
    const Node node = nodes_[i];
    const bool has_shadow = is_shadowed(sorted_[i], std::span(nodes_).first(i));
    if (!has_shadow && farthest != kNoNode) continue;
    if (links_.of(node, level).size() < fewest_links_ + (node == newcomer ? 0 : 1)) continue;
    if (has_shadow) return node;
    farthest = node;
  }
  return farthest == kNoNode ? newcomer : farthest;
}

// A copy of a link counts as shadowed too, or else equal vectors would link only to each other.
bool Graph::is_shadowed(Neighbour candidate, std::span<const Node> links) const {
  constexpr size_t kAtOnce = 2 * kCodesAtOnce;
  const Point& point = points_[candidate.node];
  float spacings[kAtOnce];
  for (size_t first = 0; first < links.size(); first += kAtOnce) {
    const std::span<const Node> some = links.subspan(first, std::min(kAtOnce, links.size() - first));
    points_.measure_spacings(point, some, spacings);
    for (size_t i = 0; i < some.size(); ++i) {
      if (spacings[i] < candidate.spacing) return true;
    }
  }
  return points_.has_twin(candidate.node, links);
}

void Graph::sort_by_spacing(Node node, std::span<const Node> others, Neighbours& sorted) const {
  points_.prefetch_all(others);
  float spacings[2 * GraphOptions::kMaxM + kCodesAtOnce];
  points_.measure_spacings(points_[node], others, spacings);
  sorted.resize(others.size());
  for (size_t i = 0; i < others.size(); ++i) sorted[i] = {spacings[i], others[i]};
  std::ranges::sort(sorted, {}, &Neighbour::spacing);
}

void Graph::remove(Node node) {
  if (node == entry_) replace_entry();
  std::vector<Node> orphans;
  // Downwards, so that a walk that reconnects an orphan cannot come down through this node.
  for (int level = links_.level_of(node); level >= 0; --level) {
    const std::span<const Node> links = links_.of(node, level);
    orphans.assign(links.begin(), links.end());
    for (const Node orphan : orphans) links_.prefetch(orphan);
    for (const Node orphan : orphans) links_.unlink(node, orphan, level);
    mend(orphans, level);
  }
  links_.remove(node);
  if (entry_ == links_.size()) entry_ = node;
}

void Graph::replace_entry() {
  const Node old = std::exchange(entry_, kNoNode);
  const auto consider = [&](Node node) {
    if (entry_ == kNoNode || links_.level_of(node) > links_.level_of(entry_)) entry_ = node;
  };
  for (int level = links_.level_of(old); level >= 0 && entry_ == kNoNode; --level) {
    for (const Node neighbour : links_.of(old, level)) consider(neighbour);
  }
  for (Node node = 0; node < links_.size() && entry_ == kNoNode; ++node) {
    if (node != old && points_.is_regular(node)) consider(node);
  }
}

// The paths that led through a removed node must now lead from one of its neighbours to another.
void Graph::mend(std::span<const Node> orphans, int level) {
  for (const Node orphan : orphans) {
    if (links_.is_full(orphan, level)) continue;
    sort_by_spacing(orphan, orphans, sorted_);
    size_t tries = 0;
    for (const Neighbour& other : sorted_) {
      if (other.node == orphan || links_.is_full(other.node, level) || links_.has(orphan, other.node, level))
        continue;
      if (++tries > kMostTriesToMend) break;
      if (is_shadowed(other, links_.of(orphan, level))) continue;
      links_.link(orphan, other.node, level);
      break;
    }
  }
  for (const Node orphan : orphans) {
    if (is_needy(orphan, level)) reconnect(orphan, level);
  }
}

void Graph::reconnect(Node node, int level) {
  if (level > links_.level_of(entry_)) return;
  const Goal goal{points_[node], Goal::Purpose::kLinking, std::min(options_.ef_construction, 4 * options_.m)};
  // The descent is likely to end at the node itself, from which there may be no way on.
  Node start = descend(goal, level);
  if (links_.of(start, level).empty()) start = entry_;
  connect(node, level, walk_.run(goal, start, level));
}

void Graph::check_invariants() const {
  RK_CHECK(links_.size() == points_.size());
  links_.check_invariants();
  RK_CHECK(entry_ == kNoNode || points_.is_regular(entry_));
  for (Node node = 0; node < links_.size(); ++node) {
    RK_CHECK(points_.is_regular(node) ? entry_ != kNoNode : links_.of(node, 0).empty());
  }
}

}  // namespace rk::vectors
