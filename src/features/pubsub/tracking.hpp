// Client-side caching: tells clients when keys that they may have cached change. A client hears either of the
// keys that it has read, once for each read, or of all keys under some prefixes, at the end of each turn.
// While no client tracks, this listens to nothing.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "features/pubsub/key_readers.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/resp/argv.hpp"

namespace rk {

struct TrackingMode {
  bool broadcast = false;
  bool opt_in = false;
  bool opt_out = false;
  bool no_loop = false;   // Not told of its own changes.
  uint64_t redirect = 0;  // The client that is told instead, if not zero.
};

struct Tracker : TrackingMode {
  Session* session = nullptr;
  std::set<std::string, std::less<>> prefixes;
  bool opted = false;  // CLIENT CACHING has spoken for the next command or transaction.
  bool redirect_broken = false;
};

class Tracking {
 public:
  explicit Tracking(Engine& engine);

  // For a session that tracks already, replaces its mode and adds to its prefixes.
  void start(Session& session, const TrackingMode& mode, Argv prefixes);
  void stop(Session& session);
  // Null if it does not track.
  Tracker* find(uint64_t session_id);

 private:
  static constexpr uint64_t kNobody = 0;

  struct Prefix {
    std::set<Tracker*> trackers;
    // Changed in this turn, each with the one session that did it, or kNobody.
    std::map<std::string, uint64_t, std::less<>> changed_keys;
  };

  void listen_while_needed();
  void after_run(Call& call);
  void note_reads(const Tracker& tracker, const Call& call);
  void note_change(std::string_view key, uint64_t author);
  void invalidate(std::string_view key, uint64_t author);
  void invalidate_everything();
  void broadcast();
  void trim(size_t most_keys);
  // No keys means all of them.
  void tell(Tracker& tracker, Argv keys);
  void describe(const Session& session, SessionFacts& facts);
  void add_info(Info& info) const;

  Engine& engine_;
  std::unordered_map<uint64_t, Tracker> trackers_;
  KeyReaders readers_;
  std::map<std::string, Prefix, std::less<>> prefixes_;
  std::map<std::string_view, Prefix*> changed_prefixes_;  // In this turn.
  uint64_t author_ = kNobody;                             // The session whose command is running.
  Timer trimmer_;
  Subscription<&Hooks::before_run> before_run_;
  Subscription<&Hooks::after_run> after_run_;
  Subscription<&Hooks::refused> on_refusal_;
  Subscription<&Hooks::end_of_turn> on_end_of_turn_;
  Subscription<&Keyspace::Signals::changed> on_change_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Hooks::session_closed> on_close_;
  Subscription<&Hooks::session_reset> on_reset_;
  Subscription<&Hooks::describe_session> on_describe_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
