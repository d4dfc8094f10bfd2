#include "features/cache/tickets.hpp"

#include "features/pubsub/broker.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/waiters.hpp"
#include "types/common/scan_options.hpp"

namespace rk {
namespace {

constexpr int64_t kLateStoreMs = 60'000;

// Roughly what each takes besides its name, with its nodes in the maps and the scheduler.
constexpr size_t kBytesPerTicket = 400;
constexpr size_t kBytesPerChannel = 80;

// At random, so that no ticket of an earlier run or of another server is valid here, whatever the clocks say.
// The numbers have 16 digits, and fit a double.
int64_t first_ticket_number() {
  constexpr int64_t kLeast = 1'000'000'000'000'000;
  return kLeast + static_cast<int64_t>(random_below(7 * kLeast));
}

}  // namespace

Tickets::Tickets(Engine& engine)
    : engine_(engine),
      last_number_(first_ticket_number()),
      rebuilds_(engine.keyspace.database_count()),
      on_change_(engine.keyspace.signals.changed,
                 [this](int db, std::string_view key, Cause cause) {
                   if (cause == Cause::kCommand) void_key(db, key);
                 }),
      on_erase_(engine.keyspace.signals.erased_while_absent, std::bind_front(&Tickets::void_key, this)),
      on_listing_(engine.keyspace.signals.listed,
                  [this](int db, std::string_view glob) {
                    const NamePattern pattern(glob);
                    void_keys_if(db, [&pattern](std::string_view key) { return pattern.matches(key); });
                  }),
      on_flush_(engine.keyspace.signals.before_flush, std::bind_front(&Tickets::void_database, this)),
      on_swap_(engine.keyspace.signals.before_swap,
               [this](int first, int second) {
                 void_database(first);
                 void_database(second);
               }),
      on_command_(engine.hooks.after_command, [this] { void_on_change_of_role(); }) {
  listen_while_needed();
}

// These three would cost every write, or every command, a call.
void Tickets::listen_while_needed() {
  on_change_.listen(!tickets_.empty());
  on_erase_.listen(!tickets_.empty());
  on_command_.listen(!tickets_.empty());
}

bool Tickets::is_leased(int db, std::string_view key) const {
  const auto found = rebuilds_[db].find(key);
  return found != rebuilds_[db].end() && found->second.leased_number != 0;
}

bool Tickets::is_valid(int db, std::string_view key, int64_t number) const {
  const auto found = tickets_.find(number);
  return found != tickets_.end() && found->second.db == db && found->second.key == key;
}

int64_t Tickets::issue(int db, std::string_view key, int64_t lease_ms) {
  RK_DCHECK(!is_leased(db, key));
  void_on_change_of_role();
  while (crowd_out_data()) void_ticket(tickets_.begin()->first);
  const int64_t number = ++last_number_;
  auto& named = *rebuilds_[db].try_emplace(std::string(key)).first;
  named.second.numbers.insert(number);
  named.second.leased_number = number;
  tickets_.try_emplace(tickets_.end(), number, *this, number, db, named)->second.timer.start(lease_ms);
  bytes_ += kBytesPerTicket + key.size();
  listen_while_needed();
  return number;
}

void Tickets::notify_at_lease_end(int db, std::string_view key, std::string_view channel,
                                  int64_t timeout_ms) {
  RK_CHECK(is_leased(db, key));
  const auto [named, is_new] = rebuilds_[db].find(key)->second.channels.try_emplace(std::string(channel), 0);
  named->second = std::max(named->second, timeout_ms == 0 ? INT64_MAX : steady_ms() + timeout_ms);
  if (is_new) bytes_ += kBytesPerChannel + channel.size();
  while (crowd_out_data()) void_ticket(tickets_.begin()->first);
}

void Tickets::on_timer(int64_t number) {
  Ticket& ticket = tickets_.at(number);
  if (ticket.rebuild.leased_number != number) return void_ticket(number);
  end_lease(ticket);
  ticket.timer.start(kLateStoreMs);
}

void Tickets::end_lease(Ticket& ticket) {
  ticket.rebuild.leased_number = 0;
  engine_.waiters().wake(ticket.db, ticket.key);
  for (const auto& [channel, until_ms] : ticket.rebuild.channels) {
    if (steady_ms() <= until_ms) engine_.feature<Broker>().publish(channel, ticket.key);
    bytes_ -= kBytesPerChannel + channel.size();
  }
  ticket.rebuild.channels.clear();
}

void Tickets::void_ticket(int64_t number) {
  constexpr size_t kMostIdleBuckets = 1024;
  const auto node = tickets_.extract(number);
  RK_CHECK(!node.empty());
  Ticket& ticket = node.mapped();
  if (ticket.rebuild.leased_number == number) end_lease(ticket);
  bytes_ -= kBytesPerTicket + ticket.key.size();
  ticket.rebuild.numbers.erase(number);
  Rebuilds& rebuilds = rebuilds_[ticket.db];
  if (ticket.rebuild.numbers.empty()) rebuilds.erase(rebuilds.find(ticket.key));
  if (rebuilds.empty() && rebuilds.bucket_count() > kMostIdleBuckets) rebuilds = Rebuilds();
  listen_while_needed();
}

void Tickets::void_key(int db, std::string_view key) {
  const auto found = rebuilds_[db].find(key);
  if (found == rebuilds_[db].end()) return;
  // The rebuild goes with its last ticket, so they are counted first.
  const std::set<int64_t>& numbers = found->second.numbers;
  for (size_t left = numbers.size(); left > 0; --left) void_ticket(*numbers.begin());
}

void Tickets::void_keys_if(int db, FunctionRef<bool(std::string_view key)> test) {
  for (auto next = tickets_.begin(); next != tickets_.end();) {
    const auto& [number, ticket] = *next++;
    if ((db == kAllDatabases || db == ticket.db) && test(ticket.key)) void_ticket(number);
  }
}

void Tickets::void_database(int db) {
  void_keys_if(db, [](std::string_view) { return true; });
}

// A primary does not pass on a delete that found nothing, so a replica cannot tell which tickets still hold.
void Tickets::void_on_change_of_role() {
  const bool is_replica = engine_.config.replicaof->has_value();
  if (issued_by_replica_ == is_replica) return;
  issued_by_replica_ = is_replica;
  void_database(kAllDatabases);
}

// When memory is short, tickets get an eighth of it.
bool Tickets::crowd_out_data() const {
  const size_t limit = *engine_.config.maxmemory;
  return limit != 0 && bytes_ > limit / 8 && memory::data_bytes() > limit - limit / 8;
}

}  // namespace rk
