// A command is one row and one handler. Arity checks, ACL, prefetching, COMMAND and the reference page all
// derive from the row.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "redkite/base/function_ref.hpp"
#include "redkite/base/status.hpp"
#include "redkite/engine/command_group.hpp"
#include "redkite/resp/argv.hpp"
#include "redkite/storage/record.hpp"

namespace rk {

class Call;
struct Config;

enum CommandFlag : uint32_t {
  // Those that COMMAND INFO shows, in its order.
  kWrite = 1U << 0,
  kRead = 1U << 1,
  kGrows = 1U << 2,  // Refused when memory is full.
  kAdmin = 1U << 3,
  kPubsub = 1U << 4,
  kNoScript = 1U << 5,
  kBlocks = 1U << 6,
  kWhileLoading = 1U << 7,
  kWhileStale = 1U << 8,
  kSkipMonitor = 1U << 9,
  kSkipSlowlog = 1U << 10,
  kAsking = 1U << 11,
  kFast = 1U << 12,
  kNoAuth = 1U << 13,
  kNoMandatoryKeys = 1U << 14,
  kNoAsyncLoading = 1U << 15,
  kNoMulti = 1U << 16,
  kWhileBusy = 1U << 17,

  // Refused while writes cannot be stored, so that monitors notice: PING.
  kHealthCheck = 1U << 18,
  // While it is blocked, a replica's acknowledgement or a sync of the AOF may let it go on.
  kAwaitsAcks = 1U << 19,
  // Depends on time, chance or waiting: if it changes anything, it must call replay_as.
  kRewritten = 1U << 20,
  // Not a write, but may reach replicas: PUBLISH, PFCOUNT, EVAL. CLIENT PAUSE WRITE holds it.
  kMayReplicate = 1U << 21,
  // Usually takes well under a microsecond, though Redis does not call it fast. Timed like kFast: in series.
  kQuick = 1U << 22,
  // Argument 2 is a field or member of the key, and worth prefetching.
  kByMember = 1U << 23,
  kRunsInMulti = 1U << 24,  // Is not queued.
  kWhileSubscribed = 1U << 25,
  kProtectedCommand = 1U << 26,  // Needs `enable-debug-command`.

  kByLastMember = 1U << 27,  // As kByMember, for the last argument.
  kOpensQueue = 1U << 29,    // The commands after it are queued: MULTI.
  kKeepsOptIn = 1U << 30,    // On a container: its subcommands do not use up a CLIENT CACHING.
  kRunsQueue = 1U << 31,     // Runs the commands queued since MULTI. If it is refused, they are discarded.

  kAnyTime = kWhileLoading | kWhileStale,
};

// How a command uses a key: the flags of Redis's key specifications, then their usual combinations.
namespace use {
enum : uint16_t {
  kRO = 1U << 0,
  kRW = 1U << 1,
  kOW = 1U << 2,
  kRM = 1U << 3,
  kAccesses = 1U << 4,
  kUpdates = 1U << 5,
  kInserts = 1U << 6,
  kDeletes = 1U << 7,
  kNotKey = 1U << 8,
  kIncomplete = 1U << 9,
  kVariable = 1U << 10,

  kPeek = kRO,
  kRead = kRO | kAccesses,
  kInsert = kRW | kInserts,
  kUpdate = kRW | kUpdates,
  kReadUpdate = kRW | kAccesses | kUpdates,
  kRemove = kRW | kDeletes,
  kPop = kRW | kAccesses | kDeletes,
  kOverwrite = kOW | kUpdates,
  kCreate = kOW | kInserts,
  kDelete = kRM | kDeletes,
};
}  // namespace use

// The usual tips of COMMAND INFO, which tell proxies and cluster clients how to route a command.
namespace tips {
inline constexpr std::string_view kVaries = "nondeterministic_output";
inline constexpr std::string_view kUnordered = "nondeterministic_output_order";
inline constexpr std::string_view kEveryNode = "request_policy:all_nodes response_policy:all_succeeded";
inline constexpr std::string_view kEveryShard = "request_policy:all_shards response_policy:all_succeeded";
inline constexpr std::string_view kShardReport =
    "nondeterministic_output request_policy:all_shards response_policy:special";
}  // namespace tips

// Where some of a command's keys are. Build one with the functions below.
struct KeySpec {
  enum class Kind : uint8_t { kNone, kRange, kCounted, kAfterKeyword, kUnknown };

  Kind kind = Kind::kNone;
  uint16_t use = 0;
  // Of the first key, of the count, or from which the keyword is sought (backwards if negative).
  int8_t index = 0;
  int8_t last = 0;  // The last key: this far after the first, or from the end if negative.
  int8_t step = 1;
  int8_t share = 0;  // If 2, only the first half of the remaining words are keys.
  std::string_view keyword;
};

constexpr KeySpec key(uint16_t use, int8_t index = 1) { return {KeySpec::Kind::kRange, use, index}; }
// `last` is an argument's index, or counts from the end: -1 is the last argument.
constexpr KeySpec keys(uint16_t use, int8_t first = 1, int8_t last = -1, int8_t step = 1) {
  return {KeySpec::Kind::kRange, use, first, static_cast<int8_t>(last < 0 ? last : last - first), step};
}
constexpr KeySpec counted_keys(uint16_t use, int8_t count_index, int8_t step = 1) {
  return {KeySpec::Kind::kCounted, use, count_index, 0, step};
}
constexpr KeySpec keys_after(uint16_t use, std::string_view keyword, int8_t from, int8_t last = 0,
                             int8_t share = 0) {
  return {KeySpec::Kind::kAfterKeyword, use, from, last, 1, share, keyword};
}
constexpr KeySpec unknown_keys(uint16_t use) { return {KeySpec::Kind::kUnknown, use}; }

using KeyVisitor = FunctionRef<void(size_t index, uint16_t use)>;

// Which arguments are channels that ACL must allow.
enum class Channels : uint8_t { kNone, kFirst, kAll, kAllPatterns };

// Where a command runs when slots are divided among nodes.
enum class Routing : uint8_t {
  kBySlot,
  kMovesKeys,  // On either node of a slot that is on the move, wherever its keys are by now.
  kAnyNode,    // Whatever its keys are: they may be mere prefixes, which belong to no slot.
};

// Which databases ACL must allow, besides that of the command's keys.
enum class Databases : uint8_t { kOwn, kAllArguments, kLastArgument, kAfterDbKeyword, kEvery };

// Arities count the command's name, and a subcommand's too.
constexpr int exactly(int words) { return words; }
constexpr int min_words(int words) { return -words; }

struct Command {
  struct Extras {
    Categories categories = 0;
    Categories not_in = 0;  // Those that Redis leaves out, though the row's flags or group would bring them.
    std::string_view tips;  // For COMMAND INFO, with spaces between.
    // Replaces `keys` where only the command's grammar can tell which words are keys, or how they are used.
    void (*find_keys)(Argv, KeyVisitor) = nullptr;
    // Gives Call::flags where they depend on the arguments, as they do on a script's shebang.
    uint32_t (*find_flags)(const Call&) = nullptr;
    // Whether MONITOR and SLOWLOG must hide this word. The words may be malformed, even too few, and still
    // hold a password, so it goes by the neighbouring words rather than by the grammar.
    bool (*is_secret)(const Config&, Argv, size_t index) = nullptr;
    // For a command with kByMember whose argument 2 is no member, but a place in the value. The entry may be
    // any, and compressed.
    void (*prefetch)(const Entry&, std::string_view place) = nullptr;
    // Where another command begins among the arguments, for one that asks about it, as ACL DRYRUN does; or
    // zero.
    uint8_t inner_command = 0;
    Channels channels = Channels::kNone;
    Routing routing = Routing::kBySlot;
    Databases databases = Databases::kOwn;
  };

  bool accepts(size_t words) const {
    return arity >= 0 ? words == static_cast<size_t>(arity) : words >= static_cast<size_t>(-arity);
  }
  // Most commands name one key, straight after their name, and so need no `for_each_key`.
  bool has_only_first_key() const {
    return keys[0].kind == KeySpec::Kind::kRange && keys[0].index == 1 && keys[0].last == 0 &&
           keys[1].kind == KeySpec::Kind::kNone;
  }
  // For any words that pass the arity check, however malformed. Returns false if a key count is bad.
  bool for_each_key(Argv argv, KeyVisitor visit) const;

  std::string_view name;  // In lower case. A subcommand is "config|get", and follows its container's row.
  Status (*run)(Call&);   // Null for a container that does nothing itself.
  int arity;
  uint32_t flags;
  std::array<KeySpec, 3> keys;
  // The arguments, as a manual would show them: "key value [NX | XX] [EX seconds] member [member ...]".
  std::string_view syntax;
  std::string_view summary;
  Extras extras;
};

// The handler of every HELP subcommand: lists its container's rows.
Status help(Call& call);
// The same, for subcommands that are not in the command table.
Status help_for(Call& call, std::string_view container, std::span<const Command> rows);

// For Extras::is_secret: whether `keyword`, in any letter case, is the argument `distance` before `index`.
bool follows_keyword(Argv words, size_t index, std::string_view keyword, size_t distance = 1);

// For a subcommand whose arity has no upper bound in its row.
Status too_many_arguments(const Call& call);

}  // namespace rk
