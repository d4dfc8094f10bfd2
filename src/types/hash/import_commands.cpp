// HIMPORT: a client names some fields once, as a fieldset, and then sends only each hash's values.

#include <algorithm>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/transient.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"
#include "types/hash/fields.hpp"

namespace rk {
namespace {

struct ImportedField {
  std::string name;
  size_t value_index;
};

// In the order in which Redis lists such a hash's fields: the shortest first, and then by their bytes.
using Fieldset = std::vector<ImportedField>;

// One session's, in its `state`. Like its buffers, they cause no eviction and have a limit of their own.
class Fieldsets {
 public:
  const Fieldset* find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? &found->second : nullptr;
  }

  // Returns false, having changed nothing, if they would then take more than `most_bytes`.
  bool put(std::string_view name, Fieldset fields, size_t most_bytes) {
    const Fieldset* old = find(name);
    const size_t bytes = bytes_ + bytes_of(name, fields) - (old != nullptr ? bytes_of(name, *old) : 0);
    if (bytes > most_bytes) return false;
    by_name_.insert_or_assign(std::string(name), std::move(fields));
    set_bytes(bytes);
    return true;
  }

  // These two give how many there were.
  size_t erase(std::string_view name) {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) return 0;
    set_bytes(bytes_ - bytes_of(name, found->second));
    by_name_.erase(found);
    return 1;
  }
  size_t clear() {
    set_bytes(0);
    return std::exchange(by_name_, {}).size();
  }

 private:
  static size_t bytes_of(std::string_view name, const Fieldset& fields) {
    // A short name lies inside its string.
    const auto text_bytes = [](std::string_view text) { return std::max(sizeof(std::string), text.size()); };
    size_t bytes = text_bytes(name) + sizeof(Fieldset);
    for (const ImportedField& field : fields) bytes += text_bytes(field.name) + sizeof field.value_index;
    return bytes;
  }

  void set_bytes(size_t bytes) {
    bytes_ = bytes;
    transient_.set(bytes);
  }

  StringMap<Fieldset> by_name_;
  size_t bytes_ = 0;
  memory::TransientBytes transient_{memory::Transient::kBuffers};
};

Fieldsets& fieldsets_of(const Call& call) { return call.session().state.get<Fieldsets>(); }

struct FieldsetReset {
  explicit FieldsetReset(Engine& engine)
      : on_reset(engine.hooks.session_reset, [](Session& session) {
          if (auto* fieldsets = session.state.find<Fieldsets>()) fieldsets->clear();
        }) {}

  Subscription<&Hooks::session_reset> on_reset;
};

Status himport_prepare(Call& call) {
  static constexpr Error kRepeated{"ERR duplicate field name in fieldset"};
  static constexpr Error kTooMany{"ERR this connection's fieldsets would exceed client-query-buffer-limit"};
  Fieldset fields;
  fields.reserve(call.args_from(3).size());
  for (const std::string_view name : call.args_from(3)) fields.push_back({std::string(name), fields.size()});
  std::ranges::sort(fields, {}, [](const ImportedField& field) {
    return std::pair(field.name.size(), std::string_view(field.name));
  });
  if (std::ranges::adjacent_find(fields, {}, &ImportedField::name) != fields.end()) return kRepeated;
  const size_t most_bytes = *call.config().client_query_buffer_limit;
  if (!fieldsets_of(call).put(call.arg(2), std::move(fields), most_bytes)) return kTooMany;
  return call.reply().ok();
}

// A fieldset belongs to one connection, and Redis 8.8 has no HIMPORT.
void replay_import(Call& call, const Edit<Hash>& replaced, std::span<const Element> fields) {
  if (!call.wants_replay()) return;
  if (replaced.exists()) call.replay_as("DEL", call.arg(2));
  std::vector<std::string_view> words;
  words.reserve(2 + 2 * fields.size());
  words.insert(words.end(), {"HSET", call.arg(2)});
  for (const Element& field : fields) words.insert(words.end(), {field.name, field.value});
  call.replay_words(words);
}

Status himport_set(Call& call) {
  static constexpr Error kUnknown{"ERR no such fieldset"};
  static constexpr Error kWrongCount{"ERR value count does not match fieldset field count"};
  auto hash = RK_TRY(call.edit<Hash>(call.arg(2), kHset));
  const Fieldset* fieldset = fieldsets_of(call).find(call.arg(3));
  if (fieldset == nullptr) return kUnknown;
  const Argv values = call.args_from(4);
  if (values.size() != fieldset->size()) return kWrongCount;

  std::vector<Element> fields;
  fields.reserve(values.size());
  for (const ImportedField& field : *fieldset) fields.push_back({field.name, values[field.value_index]});
  replay_import(call, hash, fields);
  Owned<Hash> imported;
  imported->load(fields, fields.size());
  hash->take_from(*imported);
  for (const Element& field : fields) hash.mention(field.name);
  return call.reply().ok();
}

Status himport_discard(Call& call) { return call.reply().value(fieldsets_of(call).erase(call.arg(2))); }

Status himport_discardall(Call& call) { return call.reply().value(fieldsets_of(call).clear()); }

constexpr Command::Extras kOnEachShard{.tips = "request_policy:all_shards"};

// clang-format off
constexpr Command kCommands[] = {
    {"himport", nullptr, min_words(2), 0, {}, "", "Stores many hashes that have the same fields."},
    {"himport|prepare", himport_prepare, min_words(4), kGrows, {},
     "fieldset field [field ...]", "Names a list of fields, for this connection's HIMPORT SET.", kOnEachShard},
    {"himport|set", himport_set, min_words(5), kWrite | kGrows | kRewritten | kQuick, {key(use::kOverwrite, 2)},
     "key fieldset value [value ...]", "Creates or replaces a hash, with a value for each field of a fieldset."},
    {"himport|discard", himport_discard, exactly(3), 0, {},
     "fieldset", "Forgets a fieldset. The hashes made from it stay.", kOnEachShard},
    {"himport|discardall", himport_discardall, exactly(2), 0, {},
     "", "Forgets all of this connection's fieldsets.", kOnEachShard},
    {"himport|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_hash_import(Engine& engine) {
  engine.feature<FieldsetReset>();
  engine.commands.add(Group::kHash, kCommands);
}

}  // namespace rk
