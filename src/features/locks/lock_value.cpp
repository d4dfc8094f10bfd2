#include "features/locks/lock_value.hpp"

#include "redkite/base/numbers.hpp"

namespace rk {

std::optional<Lock> Lock::in(const Entry& entry) {
  if (entry.type() != Type::kHash || !entry.has_deadline()) return std::nullopt;
  const View<Hash> hash(&entry);
  if (hash->size() != 4 || hash->has_field_deadlines()) return std::nullopt;
  Lock lock;
  bool marked = false;
  hash->for_each([&](const Element& field) {
    if (field.name == kMarkField) marked = field.value == kMark;
    if (field.name == kTokenField) lock.token = to_integer(field.value).value_or(0);
    if (field.name == kHoldsField) lock.holds = to_integer(field.value).value_or(0);
  });
  if (const auto owner = marked ? hash->find(kOwnerField) : std::nullopt) lock.owner = owner->value;
  if (lock.owner.view().empty() || lock.token <= 0 || lock.holds <= 0) return std::nullopt;
  return lock;
}

}  // namespace rk
