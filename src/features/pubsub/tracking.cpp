#include "features/pubsub/tracking.hpp"

#include "redkite/base/prefixes.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/renaming.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr size_t kKeysTrimmedPerSlice = 1000;

// CLIENT CACHING holds for one command or transaction, even a refused one. CLIENT itself does not count.
void end_opting(Tracker& tracker) {
  const CommandEntry* command = tracker.session->last_command;
  if (!tracker.session->transaction.open &&
      (command == nullptr || (top_row(*command).flags & kKeepsOptIn) == 0))
    tracker.opted = false;
}

}  // namespace

Tracking::Tracking(Engine& engine)
    : engine_(engine),
      trimmer_(engine.scheduler, [this] { trim(kKeysTrimmedPerSlice); }),
      before_run_(engine.hooks.before_run, [this](Call& call) { author_ = call.session().id; }),
      after_run_(engine.hooks.after_run, [this](Call& call, const Status&) { after_run(call); }),
      on_refusal_(engine.hooks.refused,
                  [this](Session& session) {
                    if (Tracker* tracker = find(session.id)) end_opting(*tracker);
                  }),
      on_end_of_turn_(engine.hooks.end_of_turn, [this] { broadcast(); }),
      on_change_(engine.keyspace.signals.changed,
                 [this](int, std::string_view key, Cause cause) {
                   note_change(key, cause == Cause::kCommand ? author_ : kNobody);
                 }),
      on_flush_(engine.keyspace.signals.before_flush, [this](int) { invalidate_everything(); }),
      on_swap_(engine.keyspace.signals.before_swap, [this](int, int) { invalidate_everything(); }),
      on_close_(engine.hooks.session_closed, std::bind_front(&Tracking::stop, this)),
      on_reset_(engine.hooks.session_reset, std::bind_front(&Tracking::stop, this)),
      on_describe_(engine.hooks.describe_session, std::bind_front(&Tracking::describe, this)),
      on_info_(engine.hooks.info, std::bind_front(&Tracking::add_info, this)) {
  listen_while_needed();
  engine.config.tracking_table_max_keys.on_change([this] { trimmer_.start(); });
}

void Tracking::listen_while_needed() {
  const bool listening = !trackers_.empty();
  before_run_.listen(listening);
  after_run_.listen(listening);
  on_refusal_.listen(listening);
  on_end_of_turn_.listen(listening);
  on_change_.listen(listening);
  on_flush_.listen(listening);
  on_swap_.listen(listening);
}

Tracker* Tracking::find(uint64_t session_id) {
  const auto found = trackers_.find(session_id);
  return found == trackers_.end() ? nullptr : &found->second;
}

void Tracking::start(Session& session, const TrackingMode& mode, Argv prefixes) {
  if (session.closing != Session::Closing::kNo) return;
  Tracker& tracker = trackers_[session.id];
  static_cast<TrackingMode&>(tracker) = mode;
  tracker.session = &session;
  tracker.redirect_broken = false;
  const auto add_prefix = [&](std::string_view prefix) {
    prefixes_[*tracker.prefixes.emplace(prefix).first].trackers.insert(&tracker);
  };
  for (const std::string_view prefix : prefixes) add_prefix(prefix);
  if (mode.broadcast && prefixes.empty()) add_prefix("");
  listen_while_needed();
}

void Tracking::stop(Session& session) {
  Tracker* tracker = find(session.id);
  if (tracker == nullptr) return;
  for (const std::string& prefix : tracker->prefixes) {
    std::set<Tracker*>& others = prefixes_[prefix].trackers;
    others.erase(tracker);
    if (!others.empty()) continue;
    changed_prefixes_.erase(prefix);
    prefixes_.erase(prefix);
  }
  trackers_.erase(session.id);
  if (!trackers_.empty()) return;
  readers_.clear();
  author_ = kNobody;
  listen_while_needed();
}

void Tracking::after_run(Call& call) {
  const bool outermost = call.origin() == Origin::kClient || call.origin() == Origin::kRetry;
  if (outermost) author_ = kNobody;
  Tracker* tracker = find(call.session().id);
  if (tracker == nullptr || call.is_waiting()) return;
  note_reads(*tracker, call);
  if (outermost) end_opting(*tracker);
}

void Tracking::note_reads(const Tracker& tracker, const Call& call) {
  // A script's declared keys do not count: the commands that it runs do.
  if ((call.command().categories & category::kRead) == 0 || tracker.broadcast) return;
  if (tracker.opted ? tracker.opt_out : tracker.opt_in) return;
  call.command().for_each_key(
      call.argv(), [&](size_t index, uint16_t) { readers_.add(call.arg(index), call.session().id); });
  trim(call.arg_count());
}

void Tracking::trim(size_t most_keys) {
  const size_t limit = *engine_.config.tracking_table_max_keys;
  for (; limit != 0 && readers_.key_count() > limit; --most_keys) {
    if (most_keys == 0) return trimmer_.start();
    invalidate(readers_.random_key(), kNobody);
  }
}

void Tracking::note_change(std::string_view key, uint64_t author) {
  invalidate(key, author);
  for_each_prefix_of(key, prefixes_, [&](auto& named) {
    auto& [text, prefix] = named;
    if (prefix.changed_keys.empty()) changed_prefixes_.emplace(text, &prefix);
    uint64_t& only_author = prefix.changed_keys.emplace(key, author).first->second;
    if (only_author != author) only_author = kNobody;
  });
}

void Tracking::invalidate(std::string_view key, uint64_t author) {
  for (const uint64_t id : readers_.take(key)) {
    Tracker* tracker = find(id);
    if (tracker != nullptr && !tracker->broadcast && !(tracker->no_loop && id == author))
      tell(*tracker, {&key, 1});
  }
}

void Tracking::invalidate_everything() {
  for (auto& [id, tracker] : trackers_) tell(tracker, {});
  readers_.clear();
}

void Tracking::broadcast() {
  std::vector<std::string_view> keys;
  for (const auto& [text, prefix] : std::exchange(changed_prefixes_, {})) {
    for (Tracker* tracker : prefix->trackers) {
      keys.clear();
      for (const auto& [key, author] : prefix->changed_keys) {
        if (!tracker->no_loop || author != tracker->session->id) keys.emplace_back(key);
      }
      if (!keys.empty()) tell(*tracker, keys);
    }
    prefix->changed_keys.clear();
  }
}

void Tracking::tell(Tracker& tracker, Argv keys) {
  Session* target = tracker.redirect == 0 ? tracker.session : engine_.find_session(tracker.redirect);
  tracker.redirect_broken = target == nullptr;
  Session& recipient = target != nullptr ? *target : *tracker.session;
  const bool resp3 = recipient.reply().speaks_resp3();
  // RESP2 has no pushes, so it takes a redirection to a connection that awaits messages.
  const bool redirected = tracker.redirect != 0 && !tracker.redirect_broken;
  if (!resp3 && !(redirected && recipient.kind == ClientClass::kPubsub)) return;

  Buffer message;
  RespWriter writer(message, resp3);
  writer.push(resp3 ? 2 : 3);
  if (tracker.redirect_broken) {
    writer.field("tracking-redir-broken", tracker.redirect);
  } else {
    if (resp3) {
      writer.bulk("invalidate");
    } else {
      writer.field("message", "__redis__:invalidate");
    }
    if (keys.empty()) {
      writer.null();
    } else {
      writer.values(keys);
    }
  }
  recipient.deliver(message.view());
}

void Tracking::describe(const Session& session, SessionFacts& facts) {
  const Tracker* tracker = find(session.id);
  if (tracker == nullptr) return;
  facts.redirect = static_cast<int64_t>(tracker->redirect);
  facts.flags += 't';
  if (tracker->redirect_broken) facts.flags += 'R';
  if (tracker->broadcast) facts.flags += 'B';
}

void Tracking::add_info(Info& info) const {
  info.add(Info::kClients, "tracking_clients", trackers_.size());
  info.add(Info::kStats, "tracking_total_keys", readers_.key_count());
  info.add(Info::kStats, "tracking_total_items", readers_.read_count());
  info.add(Info::kStats, "tracking_total_prefixes", prefixes_.size());
}

}  // namespace rk
