#include "redkite/storage/member_table.hpp"

#include <deque>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "redkite/storage/table_walk.hpp"

namespace rk {
namespace {

size_t bytes_taken_by(const Member& member) { return Slab::good_size(member.total_size()); }

Member* make_member(const Element& element) {
  Member* member = Member::make(element.name, element.value.size(), element.deadline);
  element.value.copy(member->value_data(), element.value.size());
  return member;
}

}  // namespace

class MemberTable::Reading final : public FrozenInPlace {
 public:
  Reading(Box& owner, MemberTable& members)
      : FrozenInPlace(owner, members.size()), members_(members), walk_(members.table_) {
    members.reading_ = this;
  }

  ~Reading() override {
    while (!walk_.done() && !is_discarded()) walk_.step([](Member&) { return true; });  // Clears the marks.
    while (!preserved_.empty()) drop_last_preserved();
    members_.reading_ = nullptr;
  }

  bool read_some(FunctionRef<void(const Element&)> visit) override {
    size_t bytes = 0;
    const auto read = [&](const Member& member) {
      visit(to_element(member));
      bytes += member.total_size();
      return bytes < kSliceBytes;
    };
    // Copies first, since that frees them.
    for (; bytes < kSliceBytes && !preserved_.empty(); drop_last_preserved()) read(*preserved_.back());
    if (bytes >= kSliceBytes || walk_.done()) return !walk_.done() || !preserved_.empty();
    if (is_discarded()) {
      const memory::FreedData freed;
      walk_.step_and_destroy(read);
      old_bytes_.subtract(freed.bytes());
    } else {
      walk_.step(read);
    }
    return !walk_.done();
  }

  bool has_yet_to_reach(uint64_t hash) const { return walk_.has_yet_to_reach(hash); }

  void preserve(Member& member, uint64_t hash) {
    if (!walk_.needs(member, hash)) return;
    preserved_.push_back(make_member(to_element(member)));
    old_bytes_.add(bytes_for_copy_of(member));
    member.set_marked(true);
  }

 private:
  static size_t bytes_for_copy_of(const Member& member) { return bytes_taken_by(member) + sizeof(void*); }

  void drop_last_preserved() {
    old_bytes_.subtract(bytes_for_copy_of(*preserved_.back()));
    Member::destroy(preserved_.back());
    preserved_.pop_back();
  }

  MemberTable& members_;
  TableWalk<Member> walk_;
  std::deque<Member*> preserved_;
};

MemberTable::MemberTable() : table_(random_bits() | 1) {}

void MemberTable::prefetch(std::string_view name, PrefetchStep step) const {
  const uint64_t hash = hash_of(name);
  if (step == PrefetchStep::kBucket) return table_.prefetch_bucket(hash);
  if (const Member* likely = table_.likely_record(hash)) return Table<Member>::prefetch_record(likely);
  table_.prefetch_for_insertion(hash);
}

const Member* MemberTable::insert(const Element& element, uint64_t hash) {
  Member* member = make_member(element);
  if (reading_ != nullptr) member->set_marked(reading_->has_yet_to_reach(hash));
  member_bytes_ += bytes_taken_by(*member);
  table_.insert(member, hash);
  return member;
}

const Member* MemberTable::update(const Member* member, uint64_t hash, std::string_view value,
                                  UnixMs deadline) {
  auto* changed = const_cast<Member*>(member);
  if (reading_ != nullptr) reading_->preserve(*changed, hash);
  if (member->value().size() != value.size() || member->deadline() != deadline) {
    member_bytes_ -= bytes_taken_by(*member);
    changed = Member::reshape(changed, value.size(), deadline);
    member_bytes_ += bytes_taken_by(*changed);
    table_.update(member, changed, hash);
  }
  value.copy(changed->value_data(), value.size());
  return changed;
}

void MemberTable::erase(const Member* member, uint64_t hash) {
  auto* erased = const_cast<Member*>(member);
  if (reading_ != nullptr) reading_->preserve(*erased, hash);
  member_bytes_ -= bytes_taken_by(*member);
  table_.unlink(member, hash);
  Member::destroy(erased);
}

std::vector<std::string> MemberTable::due_names(UnixMs now) {
  std::vector<Member*> due;
  table_.collect_due(now, due);
  std::vector<std::string> names;
  names.reserve(due.size());
  for (const Member* member : due) names.emplace_back(member->key());
  return names;
}

std::unique_ptr<Frozen> MemberTable::freeze(Box& owner) { return std::make_unique<Reading>(owner, *this); }

}  // namespace rk
