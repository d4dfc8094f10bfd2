#include "features/locks/lock_value.hpp"

#include "redkite/base/errors.hpp"
#include "redkite/base/numbers.hpp"

namespace rk {
namespace {

constexpr size_t kExclusiveFieldCount = 4;
constexpr size_t kSharedHeaderFieldCount = 3;

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

std::optional<Holder> parse_holder(std::string_view text, UnixMs deadline) {
  Holder holder{.deadline = deadline};
  holder.token = to_integer(take_word(text)).value_or(0);
  holder.holds = to_integer(take_word(text)).value_or(0);
  if (holder.token <= 0 || holder.holds <= 0 || deadline == kNever) return std::nullopt;
  holder.grantee.granted_at = std::max<UnixMs>(to_integer(take_word(text)).value_or(0), 0);
  // The path of a Unix socket may have spaces, but a client's name has none.
  if (const size_t space = text.rfind(' '); space != std::string_view::npos) {
    holder.grantee.address = text.substr(0, space);
    holder.grantee.name = text.substr(space + 1);
  }
  return holder;
}

std::optional<int64_t> integer_field(const Hash& hash, std::string_view name) {
  const auto field = hash.find(name);
  return field ? to_integer(field->value) : std::nullopt;
}

}  // namespace

std::string_view LockMode::name() const {
  static constexpr std::string_view kNames[] = {"exclusive", "shared", "counted"};
  return kNames[kind];
}

std::string Holder::to_text() const {
  return fmt::format("{} {} {} {} {}", token, holds, grantee.granted_at, grantee.address, grantee.name);
}

std::optional<Lock> Lock::in(const Entry& entry) {
  if (entry.type() != Type::kHash || !entry.has_deadline() || entry.compressed()) return std::nullopt;
  const View<Hash> hash(&entry);
  // This runs after every write to a hash with a TTL, so it turns others away early.
  if (hash->size() > kExclusiveFieldCount && !hash->has_field_deadlines()) return std::nullopt;
  const auto format = hash->find(lock_field::kFormat);
  if (!format) return std::nullopt;
  Lock lock(entry);
  if (format->value.view() == lock_field::kExclusiveFormat && lock.read_exclusive_format(*hash)) return lock;
  if (format->value.view() == lock_field::kSharedFormat && lock.read_shared_format(*hash)) return lock;
  return std::nullopt;
}

Result<std::optional<Lock>> Lock::expected_in(const Entry* entry) {
  static constexpr Error kNotLock{"WRONGTYPE Key is not a valid lock"};
  if (entry == nullptr) return std::optional<Lock>();
  if (const auto lock = in(*entry)) return lock;
  return entry->type() == Type::kHash ? kNotLock : err::kWrongType;
}

bool Lock::read_exclusive_format(const Hash& hash) {
  if (hash.size() != kExclusiveFieldCount || hash.has_field_deadlines()) return false;
  token_ = integer_field(hash, lock_field::kToken).value_or(0);
  holds_ = integer_field(hash, lock_field::kHolds).value_or(0);
  if (const auto owner = hash.find(lock_field::kOwner)) owner_ = owner->value;
  return token_ > 0 && holds_ > 0 && !owner_.view().empty();
}

bool Lock::read_shared_format(const Hash& hash) {
  token_ = integer_field(hash, lock_field::kToken).value_or(0);
  mode_.limit = integer_field(hash, lock_field::kLimit).value_or(-1);
  mode_.kind = mode_.limit == 0 ? LockMode::kShared : LockMode::kCounted;
  return token_ > 0 && mode_.limit >= 0;
}

size_t Lock::holder_count() const {
  return is_exclusive() ? 1 : View<Hash>(entry_)->size() - kSharedHeaderFieldCount;
}

std::optional<Holder> Lock::find_holder(std::string_view owner) const {
  if (is_exclusive()) {
    if (owner != owner_.view()) return std::nullopt;
    return Holder{token_, holds_, entry_->deadline()};
  }
  const auto field = View<Hash>(entry_)->find(lock_field::of_holder(owner));
  return field ? parse_holder(field->value, field->deadline) : std::nullopt;
}

void Lock::for_each_holder(FunctionRef<void(std::string_view owner, const Holder&)> visit) const {
  if (is_exclusive()) return visit(owner_, {token_, holds_, entry_->deadline()});
  View<Hash>(entry_)->for_each([visit](const Element& field) {
    if (!field.name.starts_with(lock_field::kHolderPrefix)) return;
    if (const auto holder = parse_holder(field.value, field.deadline))
      visit(field.name.substr(lock_field::kHolderPrefix.size()), *holder);
  });
}

}  // namespace rk
