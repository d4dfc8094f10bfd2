// One run of one command: all that a handler sees. Arguments are views that die with the call.
#pragma once

#include <type_traits>

#include "redkite/engine/args.hpp"
#include "redkite/engine/command.hpp"
#include "redkite/keyspace/edit.hpp"
#include "redkite/resp/reply.hpp"

namespace rk {

class Engine;
class Session;
struct CommandEntry;
struct Config;
struct Wait;

enum class Origin : uint8_t {
  kClient,
  kRetry,  // A blocked command, woken.
  kTransaction,
  kScript,
};

class Call {
 public:
  // The words have passed the arity check.
  Call(Engine& engine, Session& session, CommandEntry& command, Argv argv, Reply& reply, Origin origin);
  Call(const Call&) = delete;

  // Argument 0 is the command's name.
  std::string_view arg(size_t index) const {
    RK_DCHECK(index < argv_.size());
    return argv_[index];
  }
  std::string_view last_arg() const { return argv_.back(); }
  size_t arg_count() const { return argv_.size(); }
  Argv argv() const { return argv_; }
  Argv args_from(size_t index) const {
    RK_DCHECK(index <= argv_.size());
    return argv_.subspan(index);
  }

  Reply& reply() const { return reply_; }
  UnixMs now() const { return keyspace_.now(); }
  int db() const { return db_; }
  const Config& config() const;

  // Reads count as a use of the key, and as a hit or miss. An absent key reads as an empty value.
  template <Value T>
  Result<View<T>> read(std::string_view key) {
    const Entry* entry = read_any(key);
    if (entry != nullptr && entry->type() != T::kType) return err::kWrongType;
    return View<T>(entry);
  }
  const Entry* read_any(std::string_view key) { return keyspace_.read(db_, key, touches_); }
  // A hit or miss, but not a use: for TYPE, TTL and EXISTS. The value may be compressed.
  const Entry* peek(std::string_view key) {
    constexpr bool kTouch = false;
    return keyspace_.read_stored(db_, key, kTouch);
  }
  // For an edit whose value the client also reads, as in GETDEL.
  void count_read(std::string_view key, bool found) { keyspace_.count_read(db_, key, found); }

  template <Value T>
  Result<Edit<T>> edit(std::string_view key, const Event& event) {
    Edit<T> edit(keyspace_.open(db_, key, touches_), event);
    if (edit.exists() && edit->entry()->type() != T::kType) return err::kWrongType;
    return edit;
  }
  Edit<AnyValue> edit_any(std::string_view key, const Event& event) {
    return {keyspace_.open(db_, key, touches_), event};
  }
  // For replacing a value of any type. The first change must be one that drops the old value.
  template <Value T>
  Edit<T> overwrite(std::string_view key, const Event& event, std::optional<int> db = std::nullopt) {
    OpenKey& open = keyspace_.open(db.value_or(db_), key, touches_);
    open.note_overwrite();
    return {open, event};
  }
  // Moves a computed collection to `key`, or deletes the key if it is empty.
  template <Value T>
  void store(std::string_view key, Owned<T>& result, const Event& event) {
    const bool empty = !result->exists() || result->empty();
    auto target = overwrite<AnyValue>(key, empty ? event::kDel : event);
    if (empty) {
      target.erase();
    } else {
      target->take_from(*result);
    }
  }

  // A write that changed something replicates as typed, unless it calls these, once for each command to send.
  // Words may be strings or numbers.
  void replay_as(const auto&... words) {
    rewritten_ = true;
    if (is_recorded()) replay_words(std::array<std::string_view, sizeof...(words)>{as_word(words)...});
  }
  void replay_words(Argv words);
  // For what changes nothing here but matters elsewhere, such as PUBLISH.
  void replay_as_typed() { replay_words(argv_); }
  // Whether anyone will see the replay; ask before building a long one. Counts as having called replay_as.
  bool wants_replay() {
    rewritten_ = true;
    return is_recorded();
  }

  void keep_out_of_journal() { unrecorded_ = true; }

  // False in a transaction, a script or a replay.
  bool may_wait() const;
  // Blocks the client, without a reply. If it may not wait, replies as for a timeout.
  Status wait(const Wait& wait);
  template <Value T>
  Status wait_for(Argv keys, int64_t timeout_ms) {
    return wait_for_type(T::kType, keys, timeout_ms);
  }
  bool is_waiting() const { return waiting_; }

  // For commands that are about the server or the connection.
  Engine& engine() const { return engine_; }
  Session& session() const { return session_; }
  Keyspace& keyspace() const { return keyspace_; }
  CommandEntry& command() const { return command_; }
  Origin origin() const { return origin_; }
  // The command's flags; for EXEC, those of its transaction as a whole; for a script, what it declares.
  uint32_t flags() const;

 private:
  friend class Dispatcher;

  template <class T>
  using WordFor = std::conditional_t<std::is_arithmetic_v<T>, NumberText, std::string_view>;
  template <class T>
  static WordFor<T> as_word(const T& word) {
    return WordFor<T>(word);
  }

  bool is_recorded() const;
  Status wait_for_type(Type type, Argv keys, int64_t timeout_ms);

  Engine& engine_;
  Keyspace& keyspace_;
  Session& session_;
  CommandEntry& command_;
  Argv argv_;
  Reply& reply_;
  std::string_view encoded_;  // The request as it came, if that was RESP.
  int db_;
  Origin origin_;
  bool touches_;
  bool rewritten_ = false;
  bool unrecorded_ = false;
  bool waiting_ = false;
};

}  // namespace rk
