// The hash commands that take FIELDS: those about fields' deadlines, and HGETDEL.

#include <vector>

#include "redkite/base/check.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/hash/expiry_options.hpp"
#include "types/hash/fields.hpp"

namespace rk {
namespace {

constexpr Event kHexpire{"hexpire", kHashEvents};
constexpr Event kHpersist{"hpersist", kHashEvents};

// The answers about one field.
constexpr int kNoSuchField = -2;
constexpr int kNoDeadline = -1;
constexpr int kRefused = 0;
constexpr int kChanged = 1;
constexpr int kDeleted = 2;

// Gives fields one deadline: kNever makes them last, and one that has passed deletes them. Publishes that,
// and replicates it for just the fields that changed.
class Retiming {
 public:
  Retiming(Call& call, Edit<Hash>& hash, UnixMs deadline)
      : call_(call), hash_(hash), deadline_(deadline), deletes_(call.keyspace().is_past(deadline)) {
    hash.then(deletes_ ? kHdel : deadline == kNever ? kHpersist : kHexpire);
  }
  Retiming(const Retiming&) = delete;
  ~Retiming() {
    if (!changed_.empty()) replay();
  }

  // The field must exist.
  int apply(std::string_view name) {
    RK_DCHECK(hash_->find(name).has_value());
    if (deletes_) {
      hash_->erase(name);
    } else {
      hash_->set_field_deadline(name, deadline_);
    }
    hash_.mention(name);
    if (call_.wants_replay()) changed_.push_back(name);
    return deletes_ ? kDeleted : kChanged;
  }

 private:
  void replay() {
    const NumberText deadline(deadline_);
    const NumberText count(changed_.size());
    const std::string_view key = call_.arg(1);
    if (deletes_) {
      changed_.insert(changed_.begin(), {"HDEL", key});
    } else if (deadline_ == kNever) {
      changed_.insert(changed_.begin(), {"HPERSIST", key, "FIELDS", count});
    } else {
      changed_.insert(changed_.begin(), {"HPEXPIREAT", key, deadline, "FIELDS", count});
    }
    call_.replay_words(changed_);
  }

  Call& call_;
  Edit<Hash>& hash_;
  UnixMs deadline_;
  bool deletes_;
  std::vector<std::string_view> changed_;
};

template <ExpiryOption::Kind kUnit>
Status hexpire(Call& call) {
  auto hash = RK_TRY(edit_hash(call, kHexpire));
  const FieldExpiry request = RK_TRY(FieldExpiry::parse(call, kUnit));
  Retiming retiming(call, hash, request.deadline);
  call.reply().array(request.fields.size());
  for (const std::string_view name : request.fields) {
    const auto field = find_field(call, *hash, name);
    call.reply().integer(!field                                 ? kNoSuchField
                         : request.may_replace(field->deadline) ? retiming.apply(name)
                                                                : kRefused);
  }
  return kOk;
}

Status hpersist(Call& call) {
  auto hash = RK_TRY(edit_hash(call, kHpersist));
  const Argv names = RK_TRY(parse_field_list(call));
  Retiming retiming(call, hash, kNever);
  call.reply().array(names.size());
  for (const std::string_view name : names) {
    const auto field = find_field(call, *hash, name);
    call.reply().integer(!field                      ? kNoSuchField
                         : field->deadline == kNever ? kNoDeadline
                                                     : retiming.apply(name));
  }
  return kOk;
}

template <ExpiryOption::Kind kUnit>
Status httl(Call& call) {
  constexpr int64_t kScale = kUnit == ExpiryOption::kEx || kUnit == ExpiryOption::kExAt ? 1000 : 1;
  const UnixMs start = kUnit == ExpiryOption::kEx || kUnit == ExpiryOption::kPx ? call.now() : 0;
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  const Argv names = RK_TRY(parse_field_list(call));
  call.reply().array(names.size());
  for (const std::string_view name : names) {
    const auto field = find_field(call, *hash, name);
    if (!field || field->deadline == kNever) {
      call.reply().integer(field ? kNoDeadline : kNoSuchField);
    } else {
      call.reply().integer((field->deadline - start + kScale - 1) / kScale);
    }
  }
  return kOk;
}

Status hgetex(Call& call) {
  auto hash = RK_TRY(edit_hash(call, kHexpire));
  const FieldAccess request = RK_TRY(FieldAccess::parse(call, FieldAccess::kGet));
  Retiming retiming(call, hash, request.deadline);
  call.reply().array(request.words.size());
  for (const std::string_view name : request.words) {
    const auto field = find_field(call, *hash, name);
    reply_with_value(call.reply(), field);
    if (!field || request.expiry == ExpiryOption::kNone) continue;
    if (request.deadline != kNever || field->deadline != kNever) retiming.apply(name);
  }
  return kOk;
}

Status hgetdel(Call& call) {
  auto hash = RK_TRY(edit_hash(call, kHdel));
  const Argv names = RK_TRY(parse_field_list(call));
  std::vector<std::string_view> replay;
  call.reply().array(names.size());
  for (const std::string_view name : names) {
    reply_with_value(call.reply(), find_field(call, *hash, name));
    if (!hash->erase(name)) continue;
    hash.mention(name);
    if (call.wants_replay()) replay.push_back(name);
  }
  if (replay.empty()) return kOk;
  replay.insert(replay.begin(), {"HDEL", call.arg(1)});
  call.replay_words(replay);
  return kOk;
}

// Without the condition, which has been met, and with the deadline as a moment.
void replay_hsetex(Call& call, const FieldAccess& request) {
  if (!call.wants_replay()) return;
  const NumberText deadline(request.deadline);
  const NumberText count(request.words.size() / 2);
  std::vector<std::string_view> words;
  if (request.expiry == ExpiryOption::kNone) {
    words = {"HSET", call.arg(1)};
  } else if (request.expiry == ExpiryOption::kKeepTtl) {
    words = {"HSETEX", call.arg(1), "KEEPTTL", "FIELDS", count};
  } else {
    words = {"HSETEX", call.arg(1), "PXAT", deadline, "FIELDS", count};
  }
  words.insert(words.end(), request.words.begin(), request.words.end());
  call.replay_words(words);
}

Status hsetex(Call& call) {
  const FieldAccess request = RK_TRY(FieldAccess::parse(call, FieldAccess::kSet));
  auto hash = RK_TRY(edit_hash(call, kHset));
  const Argv words = request.words;
  for (size_t i = 0; request.must_exist.has_value() && i < words.size(); i += 2) {
    if (find_field(call, *hash, words[i]).has_value() != request.must_exist) return call.reply().integer(0);
  }
  const bool is_past = call.keyspace().is_past(request.deadline);
  for (size_t i = 0; i < words.size(); i += 2) {
    UnixMs deadline = is_past ? kNever : request.deadline;
    if (request.expiry == ExpiryOption::kKeepTtl)
      deadline = find_field(call, *hash, words[i]).value_or(Hash::Field{}).deadline;
    hash->set({words[i], words[i + 1], deadline});
    hash.mention(words[i]);
  }
  if (is_past) {
    Retiming deletion(call, hash, request.deadline);
    for (size_t i = 0; i < words.size(); i += 2) {
      if (hash->contains(words[i])) deletion.apply(words[i]);
    }
    return call.reply().integer(1);
  }
  if (request.deadline != kNever) {
    hash.then(kHexpire);
    for (size_t i = 0; i < words.size(); i += 2) hash.mention(words[i]);
  }
  replay_hsetex(call, request);
  return call.reply().integer(1);
}

constexpr uint32_t kRetimes = kWrite | kFast | kRewritten;
constexpr Command::Extras kByClock{.tips = tips::kVaries};
constexpr std::string_view kKeyAndFields = "key FIELDS numfields field [field ...]";

// clang-format off
constexpr Command kCommands[] = {
    {"hexpire", hexpire<ExpiryOption::kEx>, min_words(6), kRetimes, {key(use::kUpdate)},
     "key seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
     "Makes fields expire after some seconds."},
    {"hpexpire", hexpire<ExpiryOption::kPx>, min_words(6), kRetimes, {key(use::kUpdate)},
     "key milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
     "Makes fields expire after some milliseconds."},
    {"hexpireat", hexpire<ExpiryOption::kExAt>, min_words(6), kRetimes, {key(use::kUpdate)},
     "key unix-seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
     "Makes fields expire at a Unix time in seconds."},
    {"hpexpireat", hexpire<ExpiryOption::kPxAt>, min_words(6), kRetimes, {key(use::kUpdate)},
     "key unix-milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
     "Makes fields expire at a Unix time in milliseconds."},
    {"hpersist", hpersist, min_words(5), kRetimes, {key(use::kUpdate)},
     kKeyAndFields, "Stops fields from expiring."},
    {"httl", httl<ExpiryOption::kEx>, min_words(5), kRead | kFast, {key(use::kRead)},
     kKeyAndFields, "Gives the seconds that fields have left.", kByClock},
    {"hpttl", httl<ExpiryOption::kPx>, min_words(5), kRead | kFast, {key(use::kRead)},
     kKeyAndFields, "Gives the milliseconds that fields have left.", kByClock},
    {"hexpiretime", httl<ExpiryOption::kExAt>, min_words(5), kRead | kFast, {key(use::kRead)},
     kKeyAndFields, "Gives when fields expire, in Unix seconds."},
    {"hpexpiretime", httl<ExpiryOption::kPxAt>, min_words(5), kRead | kFast, {key(use::kRead)},
     kKeyAndFields, "Gives when fields expire, in Unix milliseconds."},
    {"hgetex", hgetex, min_words(5), kRetimes, {key(use::kReadUpdate)},
     "key [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST] "
     "FIELDS numfields field [field ...]",
     "Gives fields' values and changes their time to live."},
    {"hgetdel", hgetdel, min_words(5), kWrite | kFast | kRewritten, {key(use::kPop)},
     kKeyAndFields, "Gives fields' values and deletes them."},
    {"hsetex", hsetex, min_words(6), kRetimes | kGrows, {key(use::kUpdate)},
     "key [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL] "
     "FIELDS numfields field value [field value ...]",
     "Stores fields with one time to live."},
};
// clang-format on

}  // namespace

void add_hash_expiry_commands(CommandTable& table) { table.add(Group::kHash, kCommands); }

}  // namespace rk
