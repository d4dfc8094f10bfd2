#include "features/acl/denial_log.hpp"

#include <algorithm>

#include "features/admin/clients/client_description.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

struct ReasonNames {
  std::string_view in_log;
  std::string_view in_info;
};
constexpr ReasonNames kReasonNames[] = {
    {"auth", "acl_access_denied_auth"},         {"command", "acl_access_denied_cmd"},
    {"key", "acl_access_denied_key"},           {"channel", "acl_access_denied_channel"},
    {"tls-cert", "acl_access_denied_tls_cert"}, {"database", "acl_access_denied_db"},
};

// An incident counts towards an entry like it that is this near the top, and this fresh.
constexpr size_t kRecentEntries = 10;
constexpr int64_t kRecentMs = 60'000;

}  // namespace

DenialLog::DenialLog(Engine& engine)
    : engine_(engine),
      on_info_(engine.hooks.info, std::bind_front(&DenialLog::add_info, this)),
      on_reset_stats_(engine.hooks.reset_stats, [this] { count_by_reason_ = {}; }) {}

void DenialLog::record(Session& session, Incident incident) {
  ++count_by_reason_[static_cast<size_t>(incident.reason)];
  std::string_view context = session.transaction.open ? "multi" : "toplevel";
  if (incident.in_script) context = "lua";
  std::optional<Entry> entry = take_recent(incident, context);
  if (!entry) entry = {std::move(incident), context, next_id_++, engine_.now()};
  ++entry->count;
  entry->last_at = engine_.now();
  entry->client = client_line(engine_, session);
  entry->client.pop_back();
  entries_.push_front(std::move(*entry));
  while (std::ssize(entries_) > *engine_.config.acllog_max_len) entries_.pop_back();
}

std::optional<DenialLog::Entry> DenialLog::take_recent(const Incident& incident, std::string_view context) {
  const auto end = entries_.begin() + static_cast<ptrdiff_t>(std::min(entries_.size(), kRecentEntries));
  const auto found = std::find_if(entries_.begin(), end, [&](const Entry& entry) {
    return entry.incident == incident && entry.context == context &&
           engine_.now() - entry.last_at <= kRecentMs;
  });
  if (found == end) return std::nullopt;
  Entry entry = std::move(*found);
  entries_.erase(found);
  return entry;
}

Ok DenialLog::write(Reply& reply, size_t most) const {
  const size_t count = std::min(most, entries_.size());
  reply.array(count);
  for (size_t i = 0; i < count; ++i) {
    const Entry& entry = entries_[i];
    reply.map(10);
    reply.field("count", entry.count);
    reply.field("reason", kReasonNames[static_cast<size_t>(entry.incident.reason)].in_log);
    reply.field("context", entry.context);
    reply.field("object", entry.incident.object);
    reply.field("username", entry.incident.user);
    reply.field("age-seconds", static_cast<double>(engine_.now() - entry.last_at) / 1000);
    reply.field("client-info", entry.client);
    reply.field("entry-id", entry.id);
    reply.field("timestamp-created", entry.first_at);
    reply.field("timestamp-last-updated", entry.last_at);
  }
  return kOk;
}

void DenialLog::add_info(Info& info) const {
  for (size_t reason = 0; reason < count_by_reason_.size(); ++reason) {
    info.add_counter(Info::kStats, kReasonNames[reason].in_info, count_by_reason_[reason]);
  }
}

}  // namespace rk
