// MULTI and its family. The dispatcher does the queuing.

#include "features/transactions/watches.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/stopwatch.hpp"

namespace rk {
namespace {

bool unwatch_all(Call& call) { return call.engine().feature<Watches>().end(call.session()); }

Status multi(Call& call) {
  static constexpr Error kNested{"ERR MULTI calls can not be nested"};
  if (call.session().transaction.open) return kNested;
  call.session().transaction.open = true;
  return call.reply().ok();
}

// The transaction counts as one command, which does all that its commands do.
uint32_t exec_flags(const Call& call) {
  const Transaction& transaction = call.session().transaction;
  return (call.command().flags | (transaction.any_flags & (kWrite | kGrows | kMayReplicate))) &
         ~(transaction.lacking_flags & kAnyTime);
}

void run_queued(Call& call, const Transaction& transaction) {
  static std::vector<std::string_view> words;  // Kept for its storage: transactions do not nest.
  const memory::ScratchScope scratch(words);
  Session& session = call.session();
  Dispatcher& dispatcher = call.engine().dispatcher;
  Stopwatch stopwatch(call.engine());
  call.reply().array(transaction.commands.size());
  transaction.for_each(words, [&](CommandEntry& command, Argv argv) {
    // After an overflow nobody will see the replies, but the writes must still be whole.
    const bool unheard = session.output_overflowed;
    if (unheard && (command.flags & kRead) != 0) return;
    const size_t output_before = session.output.size();
    Call queued(call.engine(), session, command, argv, call.reply(), Origin::kTransaction);
    Status status = dispatcher.authorize(queued);
    if (status.ok())
      status = dispatcher.run_nested(queued, stopwatch);
    else
      ++command.stats.rejected;
    if (!status.ok()) call.reply().error(status.error());
    if (unheard) session.output.truncate(output_before);
  });
}

Status exec(Call& call) {
  static constexpr Error kNotOpen{"ERR EXEC without MULTI"};
  static constexpr Error kRefused{"EXECABORT Transaction discarded because of previous errors."};
  Transaction& transaction = call.session().transaction;
  if (!transaction.open) return kNotOpen;
  const bool undisturbed = unwatch_all(call);
  const bool refused = transaction.refused;
  if (!refused && undisturbed) run_queued(call, transaction);
  if (!refused && !undisturbed) call.reply().null_array();
  transaction.clear();
  return refused ? Status(kRefused) : kOk;
}

Status discard(Call& call) {
  static constexpr Error kNotOpen{"ERR DISCARD without MULTI"};
  if (!call.session().transaction.open) return kNotOpen;
  call.session().transaction.clear();
  unwatch_all(call);
  return call.reply().ok();
}

Status watch(Call& call) {
  static constexpr Error kTooLate{"ERR WATCH inside MULTI is not allowed"};
  if (call.session().transaction.open) return kTooLate;
  for (const std::string_view key : call.args_from(1))
    call.engine().feature<Watches>().add(call.session(), call.db(), key);
  return call.reply().ok();
}

Status unwatch(Call& call) {
  unwatch_all(call);
  return call.reply().ok();
}

constexpr uint32_t kPrepares = kNoScript | kAnyTime | kFast | kWhileBusy;

// clang-format off
constexpr Command kCommands[] = {
    {"multi", multi, exactly(1), kOpensQueue | kPrepares | kRunsInMulti, {},
     "", "Starts to queue commands."},
    {"exec", exec, exactly(1), kNoScript | kAnyTime | kSkipSlowlog | kRunsInMulti | kRunsQueue, {},
     "", "Runs the queued commands as one, unless a watched key has changed.", {.find_flags = exec_flags}},
    {"discard", discard, exactly(1), kPrepares | kRunsInMulti, {},
     "", "Drops the queued commands."},
    {"watch", watch, min_words(2), kPrepares | kRunsInMulti, {keys(use::kPeek)},
     "key [key ...]", "Makes the next EXEC fail if one of these keys changes."},
    {"unwatch", unwatch, exactly(1), kPrepares, {},
     "", "Forgets the watched keys."},
};
// clang-format on

}  // namespace

void install_transactions(Engine& engine) {
  engine.feature<Watches>();
  engine.commands.add(Group::kTransactions, kCommands);
}

}  // namespace rk
