// Decides who gets a lock. A waiter is handed one by trying its request again once a key has changed, and
// until then the free key refuses everyone else. So it makes no difference how the last hold ended.
#pragma once

#include "features/locks/lines.hpp"
#include "features/locks/lock_index.hpp"
#include "features/locks/watchdogs.hpp"

namespace rk {

class Broker;

class Locks {
 public:
  explicit Locks(Engine& engine);

  // Replies with the token or null, or blocks the client.
  Status acquire(Call& call, const LockRequest& request);
  // Takes the owner's NOTIFY requests out of the key's line.
  void give_up_places(int db, std::string_view key, std::string_view owner);
  // Ends the NOTIFY requests for keys that are no longer served here.
  void end_redirected_places();

  const Lines& lines() const { return lines_; }
  Watchdogs& watchdogs() { return watchdogs_; }

 private:
  // One try at a request.
  struct Attempt {
    Call& call;
    const LockRequest& request;
    const Place* place;  // Null for a newcomer.
    Session* client;     // Null if the connection that asked has closed.
  };
  using MaybeToken = std::optional<int64_t>;

  Result<MaybeToken> try_to_take(const Attempt& attempt);
  Result<MaybeToken> try_one_key(const Attempt& attempt);
  Result<MaybeToken> try_several_keys(const Attempt& attempt);
  Status check_hand_over(const Attempt& attempt) const;
  void grant(const Attempt& attempt, LockEdit& edit, std::string_view key, int64_t token);

  Status wait(Call& call, const LockRequest& request, Place* place);
  void keep_place(Place& place, const Call& call, const LockRequest& request);
  bool is_redirected(const Place& place) const;
  void try_place(Place& place);
  void end_place(Place& place, int64_t token);
  void end_places_on_replica();
  static void refuse(Call& call);
  void report(Info& info) const;

  Engine& engine_;
  Broker& broker_;
  Fence& fence_;
  LockIndex& index_;
  Lines lines_;
  Watchdogs watchdogs_;
  uint64_t grants_ = 0;
  uint64_t refusals_ = 0;
  Subscription<&Upkeep::suspensions_changed> on_suspension_;
  Subscription<&Hooks::info> on_info_;
  Subscription<&Hooks::reset_stats> on_reset_;
};

}  // namespace rk
