#include "types/vector_index/walk.hpp"

#include <algorithm>

#include "types/vector_index/vector_index.hpp"

namespace rk::vectors {
namespace {

// Adding to the pool takes time in proportion to its size, so beyond this a scan is quicker.
constexpr size_t kMostBeyondWidth = 16384;

// The place after all candidates that are no farther. It has no branch that the estimates decide.
size_t place_for(float estimate, std::span<const Candidate> pool) {
  if (pool.empty()) return 0;
  size_t first = 0;
  for (size_t count = pool.size(); count > 1; count -= count / 2) {
    first += pool[first + count / 2 - 1].estimate <= estimate ? count / 2 : 0;
  }
  return first + (pool[first].estimate <= estimate ? 1 : 0);
}

}  // namespace

std::span<const Candidate> Walk::run(const Goal& goal, Node start, int level) {
  met_.reset(points_.size());
  memory::reset_scratch(pool_);
  next_ = wanted_count_ = 0;
  limit_ = INFINITY;
  meet(goal, met_.insert_all(&start, 1));
  while (next_ < pool_.size()) {
    Candidate& nearest = pool_[next_++];
    if (nearest.is_expanded) continue;
    nearest.is_expanded = true;
    const std::span<const Node> links = links_.of(nearest.node, level);
    const std::span<const Node> fresh = met_.insert_all(links.data(), links.size());
    meet(goal, fresh);
    if (!goal.should_give_up) continue;
    if ((*goal.should_give_up)(fresh.size()) || pool_.size() > goal.width + kMostBeyondWidth) return {};
  }
  return pool_;
}

void Walk::meet(const Goal& goal, std::span<const Node> nodes) {
  points_.prefetch_all(nodes);
  float estimates[2 * GraphOptions::kMaxM];
  if (goal.purpose == Goal::Purpose::kLinking) {
    points_.measure_spacings(goal.probe, nodes, estimates);
  } else {
    points_.estimate(goal.probe, nodes, estimates);
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (estimates[i] < limit_) add(goal, nodes[i], estimates[i]);
  }
}

void Walk::add(const Goal& goal, Node node, float estimate) {
  links_.prefetch(node);
  const bool is_wanted = !goal.is_wanted || (*goal.is_wanted)(node);
  const size_t place = place_for(estimate, pool_);
  pool_.insert(pool_.begin() + place, Candidate{estimate, node, is_wanted, false});
  next_ = std::min(next_, place);

  if (wanted_count_ < goal.width) {
    if (!is_wanted || ++wanted_count_ < goal.width) return;
    last_wanted_ = pool_.size() - 1;
  } else if (place > last_wanted_) {
    return;
  } else if (!is_wanted) {
    ++last_wanted_;
    return;
  }
  // Either the width has just filled, or the node that was the last within it has moved on by one place.
  while (!pool_[last_wanted_].is_wanted) --last_wanted_;
  tighten(goal);
}

void Walk::tighten(const Goal& goal) {
  const Candidate last = pool_[last_wanted_];
  limit_ = std::max(last.estimate, goal.radius);
  if (goal.purpose == Goal::Purpose::kMatching) limit_ += points_.noise(goal.probe, last.node, limit_);
  while (pool_.size() > last_wanted_ + 1 && pool_.back().estimate >= limit_) pool_.pop_back();
}

}  // namespace rk::vectors
