#include "types/vector_index/vector_index.hpp"

#include "redkite/base/hash.hpp"
#include "types/vector_index/search.hpp"

namespace rk::vectors {

VectorIndex::VectorIndex(Space space, std::optional<GraphOptions> graph) : space_(space), graph_(graph) {
  RK_CHECK(space.dimension >= 1 && space.dimension <= kMaxDimension);
}

VectorIndex::~VectorIndex() = default;

size_t VectorIndex::label_count() const { return parts_ ? parts_->labels.count() : 0; }
size_t VectorIndex::vector_count() const { return parts_ ? parts_->sketches.size() : 0; }

size_t VectorIndex::memory_bytes() const {
  if (!parts_) return 0;
  return sizeof(Parts) + parts_->ruler.memory_bytes() + parts_->sketches.memory_bytes() +
         parts_->labels.memory_bytes() + parts_->met.memory_bytes() +
         (parts_->graph ? parts_->graph->memory_bytes() : 0);
}

bool VectorIndex::contains(Label label) const { return parts_ && parts_->labels.first(label) != kNoNode; }

bool VectorIndex::holds(Label label, std::string_view vectors) const {
  return contains(label) && parts_->labels.fingerprint(parts_->labels.first(label)) == hash_of(vectors);
}

void VectorIndex::set(Label label, std::string_view vectors) {
  const size_t bytes = space().vector_bytes();
  RK_CHECK(!vectors.empty() && vectors.size() % bytes == 0);
  if (holds(label, vectors)) return;
  remove(label);
  if (!parts_) parts_ = std::make_unique<Parts>(space_, graph_);
  const uint64_t fingerprint = hash_of(vectors);
  for (; !vectors.empty(); vectors.remove_prefix(bytes)) {
    parts_->ruler.set_origin(vectors.substr(0, bytes));
    parts_->sketches.append(parts_->ruler.origin());
    parts_->labels.append(label, fingerprint);
    if (parts_->graph) parts_->graph->append();
  }
}

void VectorIndex::remove(Label label) {
  while (contains(label)) {
    const Node node = parts_->labels.first(label);
    if (parts_->graph) parts_->graph->remove(node);
    parts_->labels.remove(node);
    parts_->sketches.remove(node);
    parts_->met.reset(vector_count());
  }
  if (vector_count() == 0) parts_.reset();
}

Matches VectorIndex::nearest(const Query& query, size_t count) const {
  return parts_ ? Search(*parts_, query).nearest(count) : std::vector<Match>();
}

Matches VectorIndex::within(const Query& query, double radius) const {
  return parts_ ? Search(*parts_, query).within(radius) : std::vector<Match>();
}

double VectorIndex::distance(std::string_view query, std::string_view vectors) const {
  std::optional<Ruler> own;
  Ruler& ruler = parts_ ? parts_->ruler : own.emplace(space_);
  ruler.set_origin(query);
  return ruler.distance_to(vectors);
}

bool VectorIndex::release_some() {
  if (!parts_) return false;
  return parts_->sketches.release_some() || (parts_->graph && parts_->graph->release_some()) ||
         parts_->labels.release_some();
}

void VectorIndex::check_invariants() const {
  if (!parts_) return;
  parts_->labels.check_invariants();
  if (parts_->graph) parts_->graph->check_invariants();
}

}  // namespace rk::vectors
