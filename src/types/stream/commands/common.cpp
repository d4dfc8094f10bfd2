#include "types/stream/commands/common.hpp"

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/waiters.hpp"
#include "types/stream/settings.hpp"

namespace rk::stream {
namespace {

constexpr Error kBadStart{"ERR invalid start ID for the interval"};
constexpr Error kBadEnd{"ERR invalid end ID for the interval"};

// As Redis quotes a name in an error.
std::string_view before_nul(std::string_view name) { return name.substr(0, name.find('\0')); }

Result<StreamId> parse_range_end(std::string_view text) {
  if (!text.starts_with('(')) return parse_bound(text, UINT64_MAX);
  const auto excluded = StreamId::parse(text.substr(1), UINT64_MAX);
  if (!excluded) return kBadId;
  if (const auto last = excluded->previous()) return *last;
  return kBadEnd;
}

}  // namespace

Result<StreamId> parse_bound(std::string_view text, uint64_t missing_seq) {
  if (text == "-") return StreamId{};
  if (text == "+") return StreamId::max();
  if (const auto id = StreamId::parse(text, missing_seq)) return *id;
  return kBadId;
}

Result<StreamId> parse_range_start(std::string_view text) {
  if (!text.starts_with('(')) return parse_bound(text);
  if (const auto first = RK_TRY(parse_id(text.substr(1))).next()) return *first;
  return kBadStart;
}

Result<IdRange> parse_range(std::string_view start, std::string_view end) {
  const StreamId first = RK_TRY(parse_range_start(start));
  const StreamId last = RK_TRY(parse_range_end(end));
  return IdRange{first, last};
}

Status check_ids(Argv words) {
  for (const std::string_view word : words) RK_TRY(parse_id(word));
  return kOk;
}

bool take_references(Args& args, std::optional<References>& references) {
  if (references) return false;
  if (args.take("KEEPREF")) {
    references = References::kKeep;
  } else if (args.take("DELREF")) {
    references = References::kDelete;
  } else if (args.take("ACKED")) {
    references = References::kRespect;
  }
  return references.has_value();
}

Status no_key_or_group(std::string_view key, std::string_view group, std::string_view context) {
  return fail("NOGROUP No such key '{}' or consumer group '{}'{}", before_nul(key), before_nul(group),
              context);
}

Status no_such_group(std::string_view key, std::string_view group) {
  return fail("NOGROUP No such consumer group '{}' for key name '{}'", before_nul(group), before_nul(key));
}

Result<Edit<Stream>> edit_as_reader(Call& call, std::string_view key) {
  auto stream = call.edit<Stream>(key, event::kQuiet);
  call.count_read(key, !stream.ok() || stream->exists());
  return stream;
}

StreamContent& create(Call& call, Stream& stream) {
  return stream.create(call.config().of<StreamSettings>().idempotency_limits());
}

void wake_readers(Call& call, std::string_view key) { call.engine().waiters().wake(call.db(), key); }

Ok reply_entry(Reply& reply, const StreamEntry& entry, size_t more) {
  reply.array(2 + more);
  reply_id(reply, entry.id());
  reply.array(2 * entry.field_count());
  entry.for_each_field([&](std::string_view name, std::string_view value) { reply.field(name, value); });
  return kOk;
}

Ok reply_range(Reply& reply, const StreamLog& log, IdRange range, size_t count, bool backwards) {
  const auto write = [&](const StreamEntry& entry) { reply_entry(reply, entry); };
  const Reply::Open entries = reply.open();
  return reply.close(entries,
                     backwards ? log.scan_backwards(range, count, write) : log.scan(range, count, write));
}

}  // namespace rk::stream
