#include "redkite/storage/member_table.hpp"

#include "redkite/base/hash.hpp"
#include "redkite/base/random.hpp"

namespace rk {
namespace {

constexpr size_t kMembersPerRead = 1024;

Member* make_member(const Element& element) {
  Member* member = Member::make(element.name, element.value.size(), element.deadline);
  element.value.copy(member->value_data(), element.value.size());
  return member;
}

}  // namespace

// Walks the table. Ahead of the cursor, a mark means that the member is not part of the frozen content.
class MemberTable::Reading final : public Frozen {
 public:
  Reading(Box& owner, MemberTable& members) : Frozen(owner), members_(members) { members.reading_ = this; }

  ~Reading() override {
    if (walking_) members_.table_.scan(cursor_, SIZE_MAX, [](Member& member) { member.set_marked(false); });
    for (Member* copy : preserved_) Member::destroy(copy);
    members_.reading_ = nullptr;
  }

  bool read_some(FunctionRef<void(const Element&)> visit) override {
    for (size_t count = 0; count < kMembersPerRead && !preserved_.empty(); ++count) {
      Member* copy = preserved_.back();
      visit(to_element(*copy));
      preserved_bytes_ -= copy->total_size();
      Member::destroy(copy);
      preserved_.pop_back();
    }
    if (walking_) {
      cursor_ = members_.table_.scan(cursor_, kMembersPerRead, [visit](Member& member) {
        member.marked() ? member.set_marked(false) : visit(to_element(member));
      });
      walking_ = cursor_ != 0;
    }
    return walking_ || !preserved_.empty();
  }

  size_t preserved_bytes() const override { return preserved_bytes_; }

  bool has_yet_to_reach(uint64_t hash) const { return walking_ && !members_.table_.is_before(cursor_, hash); }

  void preserve(Member& member, uint64_t hash) {
    if (member.marked() || !has_yet_to_reach(hash)) return;
    preserved_.push_back(make_member(to_element(member)));
    preserved_bytes_ += member.total_size();
    member.set_marked(true);
  }

 private:
  MemberTable& members_;
  Cursor cursor_ = 0;
  bool walking_ = true;
  std::vector<Member*> preserved_;
  size_t preserved_bytes_ = 0;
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
  member_bytes_ += member->total_size();
  table_.insert(member, hash);
  return member;
}

const Member* MemberTable::update(const Member* member, uint64_t hash, std::string_view value,
                                  UnixMs deadline) {
  auto* changed = const_cast<Member*>(member);
  if (reading_ != nullptr) reading_->preserve(*changed, hash);
  if (member->value().size() != value.size() || member->deadline() != deadline) {
    member_bytes_ -= member->total_size();
    changed = Member::reshape(changed, value.size(), deadline);
    member_bytes_ += changed->total_size();
    table_.update(member, changed, hash);
  }
  value.copy(changed->value_data(), value.size());
  return changed;
}

void MemberTable::erase(const Member* member, uint64_t hash) {
  auto* erased = const_cast<Member*>(member);
  if (reading_ != nullptr) reading_->preserve(*erased, hash);
  member_bytes_ -= member->total_size();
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
