#include <bit>
#include <unordered_map>

#include "redkite/base/hash.hpp"
#include "types/vector_set/saving.hpp"

namespace rk::vector_set {
namespace {

constexpr uint64_t kHighestSavedLevel = 16;
constexpr int kNodeFormatShift = 24;
constexpr const char* kBadLinks = "a vector set has links that do not fit together";

template <class T>
uint64_t keyed_hash(const T& numbers) {
  return hash_of(bytes_of(numbers));
}

// Each link is in the file twice. It is made when its second end comes.
class ElementLoader {
 public:
  ElementLoader(rdb::ModuleInput& in, VectorBox& set, uint64_t flags) : in_(in), set_(set), flags_(flags) {}

  void load(size_t count) {
    nodes_.reserve(count);
    for (size_t i = 0; i < count; ++i) load_element();
    rdb::require(unanswered_links_ == 0, kBadLinks);
    set_.finish_adopting(highest_id_);
  }

 private:
  // Keyed, so that no payload can crowd one bucket.
  struct IdHash {
    size_t operator()(uint64_t id) const noexcept { return keyed_hash(id); }
  };

  void load_element() {
    const std::string_view name = in_.string();
    const std::string_view attributes = (flags_ & kHasAttributes) != 0 ? in_.string() : "";
    const std::string_view code = in_.string();
    rdb::require(!set_.names().find(name), "a vector set repeats an element");
    rdb::require(set_.vectors().is_code(code), "a vector does not fit its set");
    numbers_.resize(in_.count());
    for (uint64_t& number : numbers_) number = in_.number();
    unread_ = numbers_;

    const uint64_t id = take();
    const uint64_t level_and_format = take();
    const uint64_t top_level = level_and_format & UINT8_MAX;
    const uint64_t format = level_and_format >> kNodeFormatShift;
    rdb::require(top_level <= kHighestSavedLevel && format <= 1,
                 "a vector set has a node of an unknown kind");
    const auto length = std::bit_cast<float>(static_cast<uint32_t>(numbers_.back()));
    const auto range = std::bit_cast<float>(static_cast<uint32_t>(numbers_.back() >> 32));
    const Node node =
        set_.adopt_node(name, *set_.vectors().from_bytes(code, length, range), static_cast<int>(top_level));
    set_.set_attributes(node, attributes);
    for (uint64_t level = 0; level <= top_level; ++level) {
      const uint64_t link_count = take();
      rdb::require(link_count <= take(), kBadLinks);
      for (uint64_t i = 0; i < link_count; ++i) load_link(node, id, take(), static_cast<int>(level));
      if (format == 1) take();  // Which link is the worst.
    }
    rdb::require(unread_.size() == 1 && nodes_.emplace(id, node).second, kBadLinks);
    highest_id_ = std::max(highest_id_, id);
  }

  void load_link(Node node, uint64_t id, uint64_t other_id, int level) {
    const uint64_t link[] = {std::min(id, other_id), std::max(id, other_id), static_cast<uint64_t>(level)};
    const auto other = nodes_.find(other_id);
    if (other == nodes_.end()) {
      unanswered_links_ += keyed_hash(link);
      return;
    }
    unanswered_links_ -= keyed_hash(link);
    const vectors::Links& links = set_.graph().links();
    rdb::require(links.level_of(other->second) >= level && !links.has(node, other->second, level), kBadLinks);
    set_.adopt_link(other->second, level);
  }

  uint64_t take() {
    rdb::require(!unread_.empty(), kBadLinks);
    return std::exchange(unread_, unread_.subspan(1)).front();
  }

  rdb::ModuleInput& in_;
  VectorBox& set_;
  uint64_t flags_;
  std::unordered_map<uint64_t, Node, IdHash> nodes_;  // By their ids in the file.
  uint64_t highest_id_ = 0;
  uint64_t unanswered_links_ = 0;  // The sum of the hashes of those that only one end has named.
  std::vector<uint64_t> numbers_;
  std::span<const uint64_t> unread_;
};

bool is_dimension(uint64_t number) { return number >= 1 && number <= StoredVectors::kMaxDimension; }

}  // namespace

std::unique_ptr<VectorBox> load_set(rdb::ModuleInput& in) {
  const uint64_t dimension = in.number();
  const size_t count = in.count();
  const uint64_t settings = in.number();
  const uint64_t flags = in.number();
  const auto quantisation = static_cast<Quantisation>(settings & UINT8_MAX);
  const uint64_t m = settings >> 8;
  rdb::require(is_dimension(dimension) && quantisation <= Quantisation::kBinary && m >= 2 &&
                   m <= Shape::kMaxM && flags <= (kHasProjection | kHasAttributes),
               "a vector set has impossible settings");
  rdb::require(count > 0 && count <= vectors::Candidate::kMostNodes, "a vector set is empty or too large");

  std::optional<Projection> projection;
  if ((flags & kHasProjection) != 0) {
    const uint64_t inputs = in.number();
    const std::string_view rows = in.string();
    rdb::require(is_dimension(inputs) && rows.size() == inputs * dimension * sizeof(float),
                 "a projection does not fit its vector set");
    projection.emplace(inputs, rows);
  }
  const Shape shape{static_cast<uint32_t>(dimension), quantisation, static_cast<uint32_t>(m)};
  auto set = std::make_unique<VectorBox>(shape, std::move(projection));
  ElementLoader(in, *set, flags).load(count);
  return set;
}

}  // namespace rk::vector_set
