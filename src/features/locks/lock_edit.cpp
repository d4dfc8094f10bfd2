#include "features/locks/lock_edit.hpp"

#include "redkite/base/check.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr Event kHset{"hset", kHashEvents};
constexpr Event kHdel{"hdel", kHashEvents};
constexpr Event kHexpire{"hexpire", kHashEvents};
constexpr Event kQuietExpire{.name = event::kExpire.name, .event_class = kGenericEvents, .quiet = true};
constexpr Event kQuietHexpire{.name = kHexpire.name, .event_class = kHashEvents, .quiet = true};

}  // namespace

LockEdit::LockEdit(Call& call, std::string_view key, Volume volume)
    : call_(call),
      key_(key),
      volume_(volume),
      hash_(call.keyspace().open(call.db(), key, !call.session().no_touch), event::kNone) {}

Result<std::optional<Lock>> LockEdit::read() {
  RK_DCHECK(!hash_.changed());
  auto lock = RK_TRY(Lock::expected_in(hash_->entry()));
  if (lock) {
    is_exclusive_ = lock->is_exclusive();
    holder_count_ = lock->holder_count();
  }
  return lock;
}

void LockEdit::add_holder(std::string_view owner, LockMode mode, const Holder& holder) {
  RK_CHECK(holder_count_ == 0 || (!is_exclusive_ && mode.kind != LockMode::kExclusive));
  if (holder_count_ == 0 && hash_.exists()) erase_key();
  if (mode.kind == LockMode::kExclusive) return add_exclusive_holder(owner, holder);

  const std::string field = lock_field::of_holder(owner);
  hash_.then(kHset);
  if (holder_count_ == 0) {
    set_field(lock_field::kFormat, lock_field::kSharedFormat);
    set_field(lock_field::kLimit, NumberText(mode.limit));
  }
  set_field(lock_field::kToken, NumberText(holder.token));
  set_field(field, holder.to_text());
  set_field_deadline(field, holder.deadline);
  cover_lease(holder.deadline);
}

void LockEdit::add_exclusive_holder(std::string_view owner, const Holder& holder) {
  using namespace lock_field;
  RK_DCHECK(holder.holds == 1);
  const NumberText token(holder.token);
  const Element fields[] = {{kFormat, kExclusiveFormat}, {kOwner, owner}, {kToken, token}, {kHolds, "1"}};
  hash_.then(kHset);
  hash_->load(fields, std::size(fields));
  for (const Element& field : fields) hash_.mention(field.name);
  call_.replay_as("HSET", key_, kFormat, kExclusiveFormat, kOwner, owner, kToken, token, kHolds, "1");
  set_key_deadline(holder.deadline);
}

void LockEdit::set_holds(std::string_view owner, const Holder& holder, int64_t holds) {
  RK_CHECK(holds > 0);
  hash_.then(kHset);
  if (is_exclusive_) return set_field(lock_field::kHolds, NumberText(holds));
  Holder changed = holder;
  changed.holds = holds;
  const std::string field = lock_field::of_holder(owner);
  set_field(field, changed.to_text());
  set_field_deadline(field, holder.deadline);  // HSET has taken it away.
}

void LockEdit::lengthen_lease(std::string_view owner, const Holder& holder, UnixMs deadline) {
  if (!is_exclusive_ && deadline > holder.deadline)
    set_field_deadline(lock_field::of_holder(owner), deadline);
  cover_lease(deadline);
}

void LockEdit::remove_holder(std::string_view owner, const Holder& holder) {
  RK_CHECK(holder_count_ > 0);
  if (holder_count_ == 1) return erase_key();
  const std::string field = lock_field::of_holder(owner);
  hash_.then(kHdel);
  hash_->erase(field);
  hash_.mention(field);
  call_.replay_as("HDEL", key_, field);
  if (holder.deadline != hash_->deadline()) return;

  // The key must not outlive its last holder.
  UnixMs last_deadline = 0;
  hash_->for_each([&last_deadline](const Element& other) {
    if (other.deadline != kNever) last_deadline = std::max(last_deadline, other.deadline);
  });
  if (last_deadline != 0 && last_deadline < hash_->deadline()) set_key_deadline(last_deadline);
}

void LockEdit::shift_leases(int64_t step_ms) {
  RK_CHECK(hash_.exists());
  const auto shifted = [step_ms](UnixMs deadline) {
    const UnixMs too_far_to_shift = kNever / 2;
    return deadline > too_far_to_shift ? deadline : std::max<UnixMs>(deadline + step_ms, 1);
  };
  std::vector<std::pair<std::string, UnixMs>> leases;
  hash_->for_each([&leases](const Element& field) {
    if (field.deadline != kNever) leases.emplace_back(field.name, field.deadline);
  });
  for (const auto& [field, deadline] : leases) set_field_deadline(field, shifted(deadline));
  set_key_deadline(shifted(hash_->deadline()));
}

void LockEdit::set_field(std::string_view name, std::string_view value) {
  hash_->set({name, value});
  hash_.mention(name);
  call_.replay_as("HSET", key_, name, value);
}

void LockEdit::set_field_deadline(std::string_view name, UnixMs deadline) {
  hash_.then(volume_ == Volume::kQuiet ? kQuietHexpire : kHexpire);
  hash_->set_field_deadline(name, deadline);
  hash_.mention(name);
  call_.replay_as("HPEXPIREAT", key_, deadline, "FIELDS", 1, name);
}

void LockEdit::set_key_deadline(UnixMs deadline) {
  hash_.then(volume_ == Volume::kQuiet ? kQuietExpire : event::kExpire);
  hash_->set_deadline(deadline);
  call_.replay_as("PEXPIREAT", key_, deadline);
}

void LockEdit::cover_lease(UnixMs deadline) {
  if (hash_->deadline() == kNever || hash_->deadline() < deadline) set_key_deadline(deadline);
}

void LockEdit::erase_key() {
  hash_.then(event::kDel);
  hash_.erase();
  call_.replay_as("DEL", key_);
}

}  // namespace rk
