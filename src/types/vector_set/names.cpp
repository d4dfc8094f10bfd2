#include "types/vector_set/names.hpp"

#include "redkite/base/random.hpp"

namespace rk::vector_set {
namespace {

size_t slot_bytes(const Member* member) { return Slab::good_size(member->total_size()); }

}  // namespace

using vectors::Node;

Names::Names() : table_(random_bits() | 1) {}

Names::~Names() {
  for (Node node = 0; node < rows_.size(); ++node) set_attributes(node, "");
}

size_t Names::memory_bytes() const {
  // The chunks of the order are half to wholly full.
  return rows_.memory_bytes() + table_.overhead_bytes() + order_.size() * sizeof(Named) * 2 + member_bytes_;
}

std::optional<Node> Names::find(std::string_view name) const {
  const Member* member = table_.find(name, hash_of(name));
  if (member == nullptr) return std::nullopt;
  return load<Node>(member->value().data());
}

void Names::prefetch(std::string_view name, PrefetchStep step) const {
  const uint64_t hash = hash_of(name);
  if (step == PrefetchStep::kBucket) return table_.prefetch_bucket(hash);
  if (const Member* likely = table_.likely_record(hash)) Table<Member>::prefetch_record(likely);
}

std::string_view Names::attributes_of(Node node) const {
  const Member* attributes = row(node).attributes;
  return attributes == nullptr ? "" : attributes->value();
}

void Names::visit_from(std::string_view first, FunctionRef<bool(std::string_view)> visit) const {
  auto named = order_.lower_bound(first);
  while (named != order_.end() && visit(named->name())) ++named;
}

void Names::append(std::string_view name) {
  Member* member = Member::make(name, sizeof(Node));
  store(member->value_data(), rows_.size());
  new (rows_.append()) Row{member, nullptr};
  table_.insert(member, hash_of(name));
  order_.insert({member});
  member_bytes_ += slot_bytes(member);
}

void Names::set_attributes(Node node, std::string_view attributes) {
  Member*& stored = row(node).attributes;
  if (stored != nullptr && stored->value().size() == attributes.size()) {
    attributes.copy(stored->value_data(), attributes.size());
    return;
  }
  if (stored != nullptr) {
    --count_with_attributes_;
    member_bytes_ -= slot_bytes(stored);
    Member::destroy(std::exchange(stored, nullptr));
  }
  if (attributes.empty()) return;
  stored = Member::make("", attributes.size());
  attributes.copy(stored->value_data(), attributes.size());
  ++count_with_attributes_;
  member_bytes_ += slot_bytes(stored);
}

void Names::remove(Node node) {
  swap_with_last(node);
  const Node last = rows_.size() - 1;
  set_attributes(last, "");
  Member* member = row(last).name;
  order_.erase(order_.find(member->key()));
  table_.unlink(member, hash_of(member->key()));
  member_bytes_ -= slot_bytes(member);
  Member::destroy(member);
  rows_.remove(last);
}

void Names::swap_with_last(Node node) {
  const Node last = rows_.size() - 1;
  std::swap(row(node), row(last));
  store(row(node).name->value_data(), node);
  store(row(last).name->value_data(), last);
}

bool Names::release_some() {
  constexpr size_t kRowsAtOnce = 2048;
  for (size_t i = 0; i < kRowsAtOnce && rows_.size() > 0; ++i) {
    set_attributes(rows_.size() - 1, "");
    rows_.remove(rows_.size() - 1);
  }
  return rows_.size() > 0 || !order_.release_some() || !table_.release_some();
}

void Names::compact(Relocator& relocator) {
  rows_.compact(relocator);
  relocator.for_each(rows_.size(), [&](Node node) {
    Member*& attributes = row(node).attributes;
    if (attributes != nullptr) attributes = relocator.move(attributes, attributes->total_size());
  });
  table_.compact(relocator, [this](const Member* from, const Member* to) {
    auto* moved = const_cast<Member*>(to);
    row(load<Node>(to->value().data())).name = moved;
    // The order keeps views of some names, so changing the pointer would not do.
    order_.erase(order_.find(from->key()));
    order_.insert({moved});
  });
  order_.compact(relocator);
}

}  // namespace rk::vector_set
