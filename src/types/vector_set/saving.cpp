#include "types/vector_set/saving.hpp"

#include <bit>
#include <deque>

namespace rk::vector_set {
namespace {

// Gives the flags.
uint64_t save_head(rdb::ModuleOutput& out, const VectorBox& set) {
  const Shape shape = set.shape();
  const uint64_t flags = (set.projection() ? kHasProjection : 0) |
                         (set.names().count_with_attributes() > 0 ? kHasAttributes : 0);
  out.number(shape.dimension);
  out.number(set.size());
  out.number(shape.m << 8 | static_cast<uint8_t>(shape.quantisation));
  out.number(flags);
  if (set.projection()) {
    out.number(set.projection()->inputs());
    out.string(set.projection()->rows());
  }
  return flags;
}

// Redis numbers its nodes from 1.
uint64_t id_of(Node node) { return node + 1; }

// In node format 0, which leaves it to Redis to find each node's worst link.
void save_element(rdb::ModuleOutput& out, const VectorBox& set, Node node, uint64_t flags) {
  const Vector& vector = set.vectors()[node];
  out.string(set.names().name_of(node));
  if ((flags & kHasAttributes) != 0) out.string(set.names().attributes_of(node));
  out.string(set.vectors().bytes_of(vector));

  const vectors::Links& links = set.graph().links();
  const int top_level = links.level_of(node);
  size_t number_count = 3;
  for (int level = 0; level <= top_level; ++level) number_count += 2 + links.of(node, level).size();
  out.number(number_count);
  out.number(id_of(node));
  out.number(top_level);
  for (int level = 0; level <= top_level; ++level) {
    out.number(links.of(node, level).size());
    out.number(uint64_t{set.shape().m} * (level == 0 ? 2 : 1));
    for (const Node other : links.of(node, level)) out.number(id_of(other));
  }
  out.number(uint64_t{std::bit_cast<uint32_t>(vector.range)} << 32 | std::bit_cast<uint32_t>(vector.length));
}

// Gives a set's items as they were when it froze, as the values of its elements. A file may have the nodes in
// any order, so one that is about to change is saved at once. Every node that is not yet saved is therefore
// just as it was, and so are the numbers in its links.
class FrozenSet final : public FrozenInPlace, private vectors::Links::Watcher {
 public:
  explicit FrozenSet(VectorBox& set) : FrozenInPlace(set, set.size()), set_(set), is_saved_(set.size()) {
    flags_ = save_head(items_, set);
    set_aside();
    set.watch(this);
  }
  ~FrozenSet() override { set_.watch(nullptr); }

  bool read_some(FunctionRef<void(const Element&)> visit) override {
    size_t bytes = 0;
    for (; bytes < kSliceBytes && !early_.empty(); early_.pop_front()) {
      visit({.value = early_.front()});
      bytes += early_.front().size();
      old_bytes_.subtract(early_.front().size());
    }
    for (; bytes + out_.buffer.size() < kSliceBytes && next_ < size(); ++next_) {
      if (!is_saved_[next_]) save_element(items_, set_, next_, flags_);
    }
    visit({.value = out_.buffer.view()});
    out_.buffer.clear();
    return next_ < size() || !early_.empty();
  }

 private:
  void before_change(Node node) override {
    if (node < next_ || node >= size() || is_saved_[node]) return;
    is_saved_[node] = true;
    save_element(items_, set_, node, flags_);
    set_aside();
  }

  void set_aside() {
    old_bytes_.add(early_.emplace_back(out_.buffer.view()).size());
    out_.buffer.clear();
  }

  VectorBox& set_;
  uint64_t flags_ = 0;
  Node next_ = 0;
  std::vector<bool> is_saved_;  // Ahead of its turn.
  std::deque<std::string> early_;
  rdb::Output out_{0};
  rdb::ModuleOutput items_{out_};
};

class SlicedSet final : public rdb::SlicedValue {
 public:
  explicit SlicedSet(VectorBox& set) : frozen_(set) {}

  bool write_some(rdb::Output& out) override {
    rdb::ModuleOutput items(out);
    if (!has_begun_) items.begin(kModuleId);
    has_begun_ = true;
    const bool has_more = frozen_.read_some([&](const Element& part) { out.buffer.append(part.value); });
    if (!has_more) items.end();
    return has_more;
  }

 private:
  FrozenSet frozen_;
  bool has_begun_ = false;
};

}  // namespace

void save_set(rdb::ModuleOutput& out, const VectorBox& set) {
  const uint64_t flags = save_head(out, set);
  for (Node node = 0; node < set.size(); ++node) save_element(out, set, node, flags);
}

std::unique_ptr<rdb::SlicedValue> save_set_in_slices(VectorBox& set) {
  return std::make_unique<SlicedSet>(set);
}

}  // namespace rk::vector_set
