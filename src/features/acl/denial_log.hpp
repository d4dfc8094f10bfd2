// What access control has refused: the entries of ACL LOG, and the counters of INFO.
#pragma once

#include <array>
#include <deque>
#include <string>

#include "redkite/engine/engine.hpp"
#include "redkite/resp/reply.hpp"

namespace rk {

class DenialLog {
 public:
  enum class Reason { kAuth, kCommand, kKey, kChannel, kCertificate, kDatabase };
  struct Incident {
    bool operator==(const Incident&) const = default;

    Reason reason;
    bool in_script = false;
    std::string object;
    std::string user;
  };

  explicit DenialLog(Engine& engine);

  void record(Session& session, Incident incident);
  // The latest first.
  Ok write(Reply& reply, size_t most) const;
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    Incident incident;
    std::string_view context;
    uint64_t id;
    UnixMs first_at;
    UnixMs last_at = 0;
    uint64_t count = 0;
    std::string client;
  };

  std::optional<Entry> take_recent(const Incident& incident, std::string_view context);
  void add_info(Info& info) const;

  Engine& engine_;
  std::deque<Entry> entries_;
  uint64_t next_id_ = 0;
  std::array<uint64_t, 6> count_by_reason_{};
  Subscription<&Hooks::info> on_info_;
  Subscription<&Hooks::reset_stats> on_reset_stats_;
};

}  // namespace rk
