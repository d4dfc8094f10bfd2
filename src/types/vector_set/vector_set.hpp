// A vector set: named vectors in a graph. Each element is a node, and has the same number in the set's three
// parts. Any change may renumber the nodes. docs/architecture/vectors.md has the design.
#pragma once

#include <optional>

#include "redkite/storage/value_handle.hpp"
#include "types/vector_index/graph.hpp"
#include "types/vector_set/names.hpp"
#include "types/vector_set/projection.hpp"
#include "types/vector_set/stored_vectors.hpp"

namespace rk::vector_set {

// What the first VADD settles.
struct Shape {
  static constexpr uint32_t kMaxM = 4096;

  uint32_t dimension;  // After any projection.
  Quantisation quantisation = Quantisation::kInt8;
  uint32_t m = 16;  // As the client gave it. The graph has a lower limit.
};

class VectorBox final : public Box {
 public:
  VectorBox(Shape shape, std::optional<Projection> projection);

  Shape shape() const { return {vectors_.dimension(), vectors_.quantisation(), m_}; }
  const std::optional<Projection>& projection() const { return projection_; }
  const StoredVectors& vectors() const { return vectors_; }
  const Names& names() const { return names_; }
  const vectors::Graph& graph() const { return graph_; }
  // These two are only for VINFO.
  uint64_t serial_number() const { return serial_number_; }
  uint64_t insertions() const { return insertions_; }

  // As Graph::search, and the nodes that the last one met. Both die with the next use of the set.
  std::span<const vectors::Candidate> walk(const Vector& probe, size_t width) const;
  std::span<const Node> nodes_met() const { return met_.members(); }
  // That many different nodes, which die likewise.
  std::span<const Node> draw(size_t count) const;

  // Adds an element, or replaces its vector, and gives its node. The width is as for Graph::append.
  Node put(std::string_view name, const Vector& vector, uint32_t width);
  void set_attributes(Node node, std::string_view attributes);
  void remove(Node node);

  // For filling a new set from one whose graph is known, as Graph's functions of these names describe.
  Node adopt_node(std::string_view name, const Vector& vector, int level);
  void adopt_link(Node earlier, int level) { graph_.adopt_link(earlier, level); }
  void finish_adopting(uint64_t insertions);

  // The watcher hears of each node before anything about it changes. Null ends that.
  void watch(vectors::Links::Watcher* watcher);

  size_t size() const override { return vectors_.size(); }
  size_t memory_bytes() const override;
  std::unique_ptr<Box> clone() const override;
  void prefetch(std::string_view name, PrefetchStep step) const override { names_.prefetch(name, step); }
  bool release_some() override;
  void compact(Relocator& relocator) override;

 private:
  uint32_t m_;
  uint64_t serial_number_;
  uint64_t insertions_ = 0;
  std::optional<Projection> projection_;
  StoredVectors vectors_;
  Names names_;
  // A search uses the room that these two have for it.
  mutable vectors::NodeSet met_;
  mutable vectors::Graph graph_;
  vectors::Links::Watcher* watcher_ = nullptr;
};

// The handle. But for `create`, the key must exist.
class VectorSet : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(17);
  static constexpr bool kVanishesWhenEmpty = false;  // VREM erases it, since Redis publishes no "del".
  using ExtensionHandle::ExtensionHandle;

  size_t size() const { return exists() ? content().size() : 0; }
  std::optional<Node> find(std::string_view name) const {
    return exists() ? content().names().find(name) : std::nullopt;
  }

  const VectorBox& content() const { return box<VectorBox>(); }
  VectorBox& change() { return change_box<VectorBox>(); }
  VectorBox& create(std::unique_ptr<VectorBox> content) { return become(std::move(content)); }
};

}  // namespace rk::vector_set
