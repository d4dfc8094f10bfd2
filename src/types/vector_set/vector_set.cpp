#include "types/vector_set/vector_set.hpp"

#include "redkite/base/random.hpp"

namespace rk::vector_set {
namespace {

uint64_t next_serial_number() {
  static uint64_t count = 0;
  return count++;
}

}  // namespace

VectorBox::VectorBox(Shape shape, std::optional<Projection> projection)
    : m_(shape.m),
      serial_number_(next_serial_number()),
      projection_(std::move(projection)),
      vectors_(shape.quantisation, shape.dimension),
      graph_({.m = shape.m}, vectors_, met_) {}

std::span<const vectors::Candidate> VectorBox::walk(const Vector& probe, size_t width) const {
  return graph_.search({probe, vectors::Goal::Purpose::kMatching, width});
}

// Floyd's way, which takes one random number for each.
std::span<const Node> VectorBox::draw(size_t count) const {
  met_.reset(size());
  for (Node last = size() - count; last < size(); ++last) {
    if (!met_.insert(random_below(last + 1))) met_.insert(last);
  }
  return met_.members();
}

Node VectorBox::put(std::string_view name, const Vector& vector, uint32_t width) {
  if (const std::optional<Node> old = names_.find(name)) {
    if (vectors_.holds(*old, vector)) return *old;
    graph_.remove(*old);
    vectors_.remove(*old);
    names_.swap_with_last(*old);
  } else {
    names_.append(name);
  }
  vectors_.append(vector);
  graph_.append(width);
  ++insertions_;
  return vectors_.size() - 1;
}

void VectorBox::set_attributes(Node node, std::string_view attributes) {
  if (watcher_ != nullptr) watcher_->before_change(node);
  names_.set_attributes(node, attributes);
}

// The graph goes first, since it tells the watcher.
void VectorBox::remove(Node node) {
  graph_.remove(node);
  vectors_.remove(node);
  names_.remove(node);
}

Node VectorBox::adopt_node(std::string_view name, const Vector& vector, int level) {
  names_.append(name);
  vectors_.append(vector);
  graph_.adopt_node(level);
  return vectors_.size() - 1;
}

void VectorBox::finish_adopting(uint64_t insertions) {
  graph_.finish_adopting();
  insertions_ = insertions;
}

void VectorBox::watch(vectors::Links::Watcher* watcher) {
  watcher_ = watcher;
  graph_.watch(watcher);
}

size_t VectorBox::memory_bytes() const {
  return sizeof *this + (projection_ ? projection_->memory_bytes() : 0) + vectors_.memory_bytes() +
         names_.memory_bytes() + met_.memory_bytes() + graph_.memory_bytes();
}

std::unique_ptr<Box> VectorBox::clone() const {
  auto copy = std::make_unique<VectorBox>(shape(), projection_);
  const vectors::Links& links = graph_.links();
  for (Node node = 0; node < size(); ++node) {
    copy->adopt_node(names_.name_of(node), vectors_[node], links.level_of(node));
    copy->set_attributes(node, names_.attributes_of(node));
    for (int level = links.level_of(node); level >= 0; --level) {
      for (const Node other : links.of(node, level)) {
        if (other < node) copy->adopt_link(other, level);
      }
    }
  }
  copy->finish_adopting(insertions_);
  return copy;
}

bool VectorBox::release_some() {
  return !vectors_.release_some() && !graph_.release_some() && !names_.release_some();
}

void VectorBox::compact(Relocator& relocator) {
  vectors_.compact(relocator);
  graph_.compact(relocator);
  names_.compact(relocator);
}

}  // namespace rk::vector_set
