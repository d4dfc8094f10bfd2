#include "types/vector_index/search.hpp"

#include <algorithm>
#include <queue>

namespace rk::vectors {
namespace {

// Work is counted in the bytes that a scan would get through in the same time.
constexpr size_t kBytesBetweenAsking = size_t{2} << 20;
constexpr size_t kBytesPerNode = 64;
constexpr size_t kBytesPerOriginal = 16384;
// Against a node of a scan in order.
constexpr size_t kCostOfWalkedNode = 4;
constexpr size_t kCostOfAllowedNode = 2;
// Before a walk has come near its goal, it has done as much as this much more width would take.
constexpr size_t kWidthOfApproach = 10;

bool comes_before(const Match& a, const Match& b) {
  return is_nearer(a.distance, b.distance) || (!is_nearer(b.distance, a.distance) && a.label < b.label);
}

const Sketch& probe_for(std::string_view vector, Ruler& ruler, Sketches& sketches) {
  ruler.set_origin(vector);
  return sketches.make_probe(ruler.origin());
}

}  // namespace

VectorIndex::Search::Search(Parts& index, const Query& query)
    : index_(index), query_(query), probe_(probe_for(query.vector, index.ruler, index.sketches)) {}

Matches VectorIndex::Search::nearest(size_t count) {
  count_ = std::min(count, index_.labels.count());
  if (count_ == 0) return finish();
  matches_.reserve(query_.allowed ? std::min(count_, query_.allowed->size()) : count_);
  if (!walk_to_nearest() && !is_overdue_) scan_for_nearest();
  return finish();
}

Matches VectorIndex::Search::within(double radius) {
  radius_ = radius;
  std::span<const Candidate> pool;
  if (index_.graph && is_worth_walking(kWidthOfApproach)) {
    const double epsilon = query_.epsilon.value_or(index_.graph->options().epsilon);
    const size_t width = query_.ef_runtime.value_or(index_.graph->options().ef_runtime);
    pool = walk(std::max(width, kWidthOfApproach),
                index_.sketches.estimate_for(radius + std::abs(radius) * epsilon));
  }
  start_ranking();
  if (pool.empty()) scan_the_rest();
  const float edge = index_.sketches.estimate_for(radius);
  for (const Candidate& candidate : pool) {
    const bool may_match = candidate.estimate <= edge + index_.sketches.noise(probe_, candidate.node, edge);
    if (candidate.is_wanted && may_match) rank(candidate.node);
  }
  return finish();
}

size_t VectorIndex::Search::scan_cost() const {
  return query_.allowed ? query_.allowed->size() * kCostOfAllowedNode : index_.sketches.size();
}

bool VectorIndex::Search::is_worth_walking(size_t width) const {
  if (!probe_.is_regular()) return false;
  // The fewer labels are allowed, the more nodes a walk must pass to find them.
  const double passed_per_wanted =
      query_.allowed
          ? std::max(1.0, static_cast<double>(index_.labels.count()) / (query_.allowed->size() + 1))
          : 1;
  const double nodes = (width * passed_per_wanted + kWidthOfApproach) * index_.graph->options().m;
  return nodes * kCostOfWalkedNode < 2 * scan_cost();
}

// Gives nothing if it turns out that a scan would have been quicker.
std::span<const Candidate> VectorIndex::Search::walk(size_t width, float radius) {
  const auto is_allowed = [&](Node node) {
    return std::ranges::binary_search(*query_.allowed, index_.labels.label_of(node));
  };
  const auto should_give_up = [&](size_t nodes) {
    nodes_walked_ += nodes;
    return spend(nodes * kCostOfWalkedNode * (index_.sketches.sketch_bytes() + kBytesPerNode)) ||
           nodes_walked_ > scan_cost();
  };
  Goal goal{probe_, Goal::Purpose::kMatching, width, radius};
  if (query_.allowed) goal.is_wanted = is_allowed;
  goal.should_give_up = should_give_up;
  return index_.graph->search(goal);
}

// Returns whether it found enough. Labels with several nodes, or without originals, call for a wider walk.
bool VectorIndex::Search::walk_to_nearest() {
  if (!index_.graph) return false;
  size_t width = std::max<size_t>(count_, query_.ef_runtime.value_or(index_.graph->options().ef_runtime));
  for (; is_worth_walking(width); width *= 4) {
    const std::span<const Candidate> pool = walk(width, -INFINITY);
    start_ranking();
    std::optional<float> last_estimate;
    for (const Candidate& candidate : pool) {
      if (last_estimate && candidate.estimate > *last_estimate) break;
      if (candidate.is_wanted) rank(candidate.node);
      if (last_estimate || !is_full()) continue;
      last_estimate = candidate.estimate + index_.sketches.noise(probe_, candidate.node, candidate.estimate);
    }
    if (is_full()) return true;
    if (pool.size() < width || is_overdue_) break;
  }
  return false;
}

// The bounds alone rule out nearly all nodes. The others are ranked in their likely order, so that the first
// exact distances rule out more.
void VectorIndex::Search::scan_for_nearest() {
  memory::TransientVector<Survivor> survivors;
  std::priority_queue<double, memory::TransientVector<double>> lowest_bounds;
  double cutoff = INFINITY;
  scan(cutoff, [&](const Survivor& survivor) {
    survivors.push_back(survivor);
    // A label must count only once.
    if (survivor.distance.most >= cutoff || !index_.labels.is_first(survivor.node)) return;
    lowest_bounds.push(survivor.distance.most);
    if (lowest_bounds.size() > count_) lowest_bounds.pop();
    if (lowest_bounds.size() == count_) cutoff = lowest_bounds.top();
  });
  std::erase_if(survivors, [&](const Survivor& survivor) { return survivor.distance.least > cutoff; });
  std::ranges::sort(survivors, {}, [](const Survivor& survivor) { return survivor.distance.least; });

  start_ranking();
  for (const Survivor& survivor : survivors) {
    if (survivor.distance.least <= limit_) rank(survivor.node);
  }
  if (limit_ > cutoff) scan_the_rest();  // Some of those labels had no originals.
}

void VectorIndex::Search::scan_the_rest() {
  scan(limit_, [&](const Survivor& survivor) { rank(survivor.node); });
}

// Visits the allowed nodes that may be within the limit, which `visit` may lower.
void VectorIndex::Search::scan(const double& limit, FunctionRef<void(const Survivor&)> visit) {
  const Sketches& sketches = index_.sketches;
  Survivor survivors[Sketches::kBatch];
  const auto finish_batch = [&](size_t survivor_count) {
    for (const Survivor& survivor : std::span(survivors, survivor_count)) visit(survivor);
    spend(Sketches::kBatch * (sketches.sketch_bytes() + kBytesPerNode));
  };
  if (!query_.allowed) {
    for (Node first = 0; first < sketches.size() && !is_overdue_; first += Sketches::kBatch) {
      finish_batch(sketches.sieve_from(probe_, first, limit, survivors));
    }
    return;
  }
  const Labels& labels = index_.labels;
  const bool has_several_a_label = labels.count() < sketches.size();
  Node nodes[Sketches::kBatch];
  const auto sieve = [&](size_t count) {
    finish_batch(sketches.sieve(probe_, {nodes, count}, limit, survivors));
  };
  size_t count = 0;
  for (const Label label : *query_.allowed) {
    if (is_overdue_) return;
    for (Node node = labels.first(label); node != kNoNode;
         node = has_several_a_label ? labels.next(node) : kNoNode) {
      sketches.prefetch(node);
      nodes[count++] = node;
      if (count == Sketches::kBatch) sieve(std::exchange(count, 0));
    }
  }
  sieve(count);
}

void VectorIndex::Search::start_ranking() {
  matches_.clear();
  limit_ = radius_.value_or(INFINITY);
  index_.met.reset(index_.sketches.size());
}

void VectorIndex::Search::rank(Node node) {
  const Label label = index_.labels.label_of(node);
  if (is_overdue_ || !index_.met.insert(index_.labels.is_first(node) ? node : index_.labels.first(label)))
    return;
  const std::string_view originals = query_.originals(label);
  spend(kBytesPerOriginal + originals.size());
  if (originals.empty()) return;
  const Match match{label, index_.ruler.distance_to(originals)};
  if (radius_ && !(match.distance <= *radius_)) return;

  if (!is_full()) {
    matches_.push_back(match);
    if (!is_full()) return;
    std::ranges::make_heap(matches_, comes_before);
  } else if (comes_before(match, matches_.front())) {
    std::ranges::pop_heap(matches_, comes_before);
    matches_.back() = match;
    std::ranges::push_heap(matches_, comes_before);
  }
  if (!std::isnan(matches_.front().distance)) limit_ = matches_.front().distance;
}

// Returns whether the query is overdue.
bool VectorIndex::Search::spend(size_t bytes) {
  bytes_until_asking_ -= std::min(bytes, bytes_until_asking_);
  if (bytes_until_asking_ == 0 && !is_overdue_) {
    bytes_until_asking_ = kBytesBetweenAsking;
    is_overdue_ = query_.is_overdue();
  }
  return is_overdue_;
}

Matches VectorIndex::Search::finish() {
  if (is_overdue_) return std::nullopt;
  std::ranges::sort(matches_, comes_before);
  return std::move(matches_);
}

}  // namespace rk::vectors
