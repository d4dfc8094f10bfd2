#include "redkite/engine/waiters.hpp"

#include <malloc.h>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/heap.hpp"
#include "redkite/base/scope_exit.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

// What the heap really takes for a container's node, which it rounds up by as much as a quarter.
template <class Element>
size_t node_bytes() {
  static const size_t kBytes = [] {
    void* block = heap::allocate(memory::kNodeBytes<Element>);
    const size_t usable = malloc_usable_size(block);
    heap::release(block);
    return usable;
  }();
  return kBytes;
}

}  // namespace

struct Waiters::Waiter {
  Waiter(Waiters& waiters, Call& call, const Wait& wait)
      : command(call.command()),
        db(call.db()),
        type(wait.type),
        holds_up_queue(wait.holds_up_queue),
        group(wait.group),
        on_timeout(wait.on_timeout),
        timer(waiters.engine_.scheduler,
              [&waiters, &session = call.session()] { waiters.time_out(session); }) {
    const Argv given = wait.retry_as.empty() ? call.argv() : wait.retry_as;
    for (const std::string_view word : given) word_bytes.insert(word_bytes.end(), word.begin(), word.end());
    argv.reserve(given.size());
    const char* next = word_bytes.data();
    for (const std::string_view word : given) {
      argv.emplace_back(next, word.size());
      next += word.size();
    }
  }

  CommandEntry& command;
  int db;
  std::optional<Type> type;
  bool holds_up_queue;
  std::optional<std::string> group;
  void (*on_timeout)(Call&);
  Timer timer;
  memory::TransientBytes own_bytes{memory::Transient::kBuffers, sizeof(Waiter)};
  memory::TransientVector<char> word_bytes;
  memory::TransientVector<std::string_view> argv;
  memory::TransientVector<std::pair<StringMap<KeyQueue>::pointer, Queue::iterator>> places;
};

Waiters::Waiters(Engine& engine)
    : engine_(engine),
      queues_(engine.keyspace.database_count()),
      on_change_(
          engine.keyspace.signals.changed, [this](int db, std::string_view key, Cause) { wake(db, key); },
          Initially::kStopped),
      on_flush_(
          engine.keyspace.signals.before_flush, [this](int db) { wake_all(db); }, Initially::kStopped),
      on_swap_(
          engine.keyspace.signals.before_swap,
          [this](int first, int second) {
            wake_all(first);
            wake_all(second);
          },
          Initially::kStopped) {}

Waiters::~Waiters() = default;

void Waiters::listen_while_needed() {
  const bool listening = !waiting_.empty();
  on_change_.listen(listening);
  on_flush_.listen(listening);
  on_swap_.listen(listening);
}

void Waiters::add(Call& call, const Wait& wait) {
  RK_CHECK(!call.session().blocked);
  Session& session = call.session();
  Waiter& waiter = *(waiting_[&session] = std::make_unique<Waiter>(*this, call, wait));
  for (const std::string_view key : wait.keys) {
    auto& place = *queues_[waiter.db].try_emplace(std::string(key)).first;
    place.second.own_bytes.set(node_bytes<StringMap<KeyQueue>::value_type>() + sizeof(void*) +
                               memory::heap_bytes_of(place.first));
    Queue& sessions = place.second.sessions;
    if (!sessions.empty() && sessions.back() == &session) continue;
    waiter.places.emplace_back(&place, sessions.insert(sessions.end(), &session));
    waiter.own_bytes.add(node_bytes<Session*>());
    ++place.second.waiting_for(wait.type);
    if (waiter.group) ++place.second.groups[*waiter.group].size;
  }
  if (wait.timeout_ms > 0) waiter.timer.start(wait.timeout_ms);
  session.blocked = true;
  listen_while_needed();
}

void Waiters::forget(Session& session) {
  if (!session.blocked) return;
  session.blocked = false;
  const auto node = waiting_.extract(&session);
  const Waiter& waiter = *node.mapped();
  for (const auto& [place, position] : waiter.places) {
    auto& [key, queue] = *place;
    const bool was_first = position == queue.sessions.begin();
    queue.sessions.erase(position);
    --queue.waiting_for(waiter.type);
    if (waiter.group && --queue.groups[*waiter.group].size == 0) queue.groups.erase(*waiter.group);
    if (queue.sessions.empty()) {
      queues_[waiter.db].erase(queues_[waiter.db].find(key));
    } else if (was_first && waiter.holds_up_queue && !serving_) {
      wake(waiter.db, key);
    }
  }
  memory::shrink_if_sparse(queues_[waiter.db]);
  listen_while_needed();
  unblocked(session);
}

void Waiters::release(Session& session) {
  forget(session);
  if (session.replies == Session::Replies::kSkipThis) session.replies = Session::Replies::kOn;
  session.last_active_at = engine_.now();
  session.wake();
}

void Waiters::wake(int db, std::string_view key) {
  const auto found = queues_[db].find(key);
  if (found == queues_[db].end() || found->second.ready) return;
  found->second.ready = true;
  ready_.emplace_back(db, key);
}

void Waiters::wake_all(int db) {
  for (int each = 0; each < std::ssize(queues_); ++each) {
    if (db != kAllDatabases && db != each) continue;
    for (const auto& [key, queue] : queues_[each]) wake(each, key);
  }
}

void Waiters::serve_ready() {
  RK_DCHECK(serving_ || !engine_.journal.inside_unit());
  if (serving_) return;
  serving_ = true;
  const ScopeExit served([this] { serving_ = false; });
  while (has_ready()) {
    if (ready_.empty()) {
      deferred_.front()();
      deferred_.pop_front();
      continue;
    }
    serve_key(ready_.front().first, ready_.front().second);
    ready_.pop_front();
  }
}

void Waiters::serve_key(int db, const std::string& key) {
  const auto found = queues_[db].find(key);
  if (found == queues_[db].end()) return;
  KeyQueue& queue = found->second;
  queue.ready = false;
  const uint64_t round = ++rounds_;
  size_t exhausted = 0;
  // The queue goes with its last waiter, so it is not touched after that one is tried.
  bool last = false;
  for (auto next = queue.sessions.begin(); !last;) {
    const ReadScope scope(engine_.keyspace);  // No command is running, whose scope would free a plain copy.
    const Entry* entry = engine_.keyspace.find(db, key);
    const size_t eligible = queue.untyped + (entry != nullptr ? queue.waiting_for(entry->type()) : 0);
    if (eligible == 0 || exhausted == queue.sessions.size()) return;
    Session& session = **next++;
    last = next == queue.sessions.end();
    const Waiter& waiter = *waiting_.at(&session);
    if (waiter.type && (entry == nullptr || entry->type() != waiter.type)) continue;
    WaiterGroup* group = waiter.group ? &queue.groups[*waiter.group] : nullptr;
    if (group != nullptr && group->exhausted_in_round == round) continue;
    retry(session);
    if (!session.blocked) continue;
    if (waiter.holds_up_queue) return;
    if (group != nullptr) group->exhausted_in_round = round;
    exhausted += group != nullptr ? group->size : 1;
  }
}

void Waiters::retry(Session& session) {
  RK_CHECK(session.blocked);
  const Waiter& waiter = *waiting_.at(&session);
  Call call(engine_, session, waiter.command, waiter.argv, session.reply(), Origin::kRetry);
  engine_.dispatcher.run_woken(call);
  if (!call.is_waiting()) return release(session);
  if (!session.output.empty()) session.wake();  // The attempt may have raised a push for its own client.
}

void Waiters::time_out(Session& session) {
  RK_CHECK(session.blocked);
  const Waiter& waiter = *waiting_.at(&session);
  Call call(engine_, session, waiter.command, waiter.argv, session.reply(), Origin::kRetry);
  if (session.replies == Session::Replies::kOn) {
    if (waiter.on_timeout != nullptr) {
      waiter.on_timeout(call);
    } else {
      call.reply().null_array();
    }
  }
  ++waiter.command.stats.calls;
  ++engine_.stats.commands;
  release(session);
}

void Waiters::interrupt(Session& session, const Error& error) {
  RK_CHECK(session.blocked);
  CommandStats& stats = waiting_.at(&session)->command.stats;
  ++stats.calls;
  ++stats.failed;
  ++engine_.stats.commands;
  if (session.replies == Session::Replies::kOn) session.reply().error(error);
  release(session);
}

Argv Waiters::words_of(Session& session) const { return waiting_.at(&session)->argv; }

std::vector<Session*> Waiters::sessions() const {
  std::vector<Session*> sessions;
  sessions.reserve(waiting_.size());
  for (const auto& [session, waiter] : waiting_) sessions.push_back(session);
  return sessions;
}

size_t Waiters::untyped_key_count() const {
  size_t count = 0;
  for (const auto& by_key : queues_)
    count += std::ranges::count_if(by_key, [](const auto& keyed) { return keyed.second.untyped > 0; });
  return count;
}

size_t Waiters::timed_count() const {
  return std::ranges::count_if(waiting_, [](const auto& waiting) { return waiting.second->timer.running(); });
}

size_t Waiters::key_count() const {
  size_t count = 0;
  for (const auto& by_key : queues_) count += by_key.size();
  return count;
}

}  // namespace rk
