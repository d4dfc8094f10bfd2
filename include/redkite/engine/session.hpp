// One client, as the engine knows it: no socket, just its state and two buffers. A feature keeps what it
// knows of a client in `state`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "redkite/base/memory/buffer.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/time.hpp"
#include "redkite/config/values.hpp"
#include "redkite/engine/type_map.hpp"
#include "redkite/resp/output.hpp"
#include "redkite/resp/request_parser.hpp"
#include "redkite/resp/writer.hpp"

namespace rk {

class Engine;
struct CommandEntry;
struct Stats;

// The server's side of a session.
class Link {
 public:
  // The session has output, may run its input again, or is closing. The link deals with it later in this
  // turn.
  virtual void wake() = 0;
  // A chance to send a buffer and then a large string, without copying the string. Takes what it sent off the
  // buffer, and returns how much of the string it sent. More output always follows.
  virtual size_t send_directly(Buffer& /*output*/, std::string_view /*bytes*/) { return 0; }

 protected:
  ~Link() = default;
};

struct Peer {
  std::string address;        // "ip:port", "[ipv6]:port" or "path:0".
  std::string local_address;  // Ours, in the same form.
  int fd = -1;
  bool is_local = true;  // Loopback or a Unix socket.
  bool is_unix = false;
};

// The commands queued since MULTI.
struct Transaction {
  struct Queued {
    CommandEntry* command;
    size_t word_count;
  };

  void add(CommandEntry& command, Argv argv, uint32_t flags);
  void clear();
  // Calls `visit(command, argv)` for each command in turn. `argv` is only a place to put the words.
  void for_each(std::vector<std::string_view>& argv, auto visit) const {
    const char* next_word = bytes.view().data();
    auto next_size = word_sizes.begin();
    for (const auto& [command, word_count] : commands) {
      argv.resize(word_count);
      for (std::string_view& word : argv) {
        word = {next_word, *next_size};
        next_word += *next_size++;
      }
      visit(*command, Argv(argv));
    }
  }
  size_t index_bytes() const { return commands.size() * sizeof(Queued) + word_sizes.size() * sizeof(size_t); }
  size_t queued_bytes() const { return bytes.size() + index_bytes(); }

  bool open = false;
  bool refused = false;    // Some command could not be queued, so EXEC will run none.
  uint32_t any_flags = 0;  // Flags that some command has, and that some command lacks.
  uint32_t lacking_flags = 0;
  size_t growth_bytes = 0;  // The words of the commands that may add data.
  memory::TransientVector<Queued> commands;
  memory::TransientVector<size_t> word_sizes;
  Buffer bytes;
};

class Session {
 public:
  enum class Closing : uint8_t { kNo, kAfterOutput, kNow };
  enum class Replies : uint8_t { kOn, kOff, kSkipNext, kSkipThis };

  // Without a link, a session is not a client: use one to replay a log.
  explicit Session(Engine& engine, Link* link = nullptr, Peer peer = {});
  Session(const Session&) = delete;
  ~Session();

  // Writes to `output`, and counts errors.
  Reply& reply() { return writer_; }
  // Sends an encoded message that no command of this session asked for. It never lands inside a reply.
  void deliver(std::string_view message);
  // The session runs no further command. It is destroyed later, by its link.
  void close(Closing when = Closing::kNow);
  void wake() {
    if (link_ != nullptr) link_->wake();
  }

  bool can_run() const { return closing == Closing::kNo && !blocked && !postponed && !waits_for_reader(); }
  // While whole requests wait in `input`, its link reads on only until that is this large.
  size_t read_ahead_limit() const;
  // Whether `output` may leave: replies wait for the log.
  bool may_send() const;
  // Closes the session if its output is over `client-output-buffer-limit`.
  void enforce_output_limit();
  // Bounds a reply whatever that setting is, since a short request can ask for terabytes.
  size_t longest_reply() const;
  // What `maxmemory-clients` judges it by. Borrowed strings count, since it may be all that keeps them.
  size_t buffer_bytes() const;

  const uint64_t id;
  const Peer peer;
  const UnixMs connected_at;

  int db = 0;
  ClientClass kind = ClientClass::kNormal;  // kPubsub while it has subscriptions.
  Closing closing = Closing::kNo;
  Replies replies = Replies::kOn;
  bool authenticated = true;
  bool blocked = false;         // In Waiters.
  bool postponed = false;       // Its next command waits for Dispatcher::resume_postponed.
  bool running = false;         // One of its commands is on the stack.
  bool reading_paused = false;  // Its link reads nothing. Call `wake` after a change.
  bool no_touch = false;
  bool no_evict = false;
  // Its commands come from the AOF or a primary. They pass every guard, see keys that have expired, never
  // block, and are not recorded in the journal. Replies are dropped, but for the last error's text.
  bool replays = false;
  std::string last_replay_error;
  int idle_timeout_exemptions = 0;

  UnixMs last_active_at;
  const CommandEntry* last_command = nullptr;
  int64_t last_write_offset = 0;  // In the journal.
  uint64_t command_count = 0;
  uint64_t bytes_in = 0;
  uint64_t bytes_out = 0;

  Buffer input;  // Bytes that have arrived and not been run.
  ParseProgress progress;
  Output output;
  bool output_overflowed = false;      // A reply was cut short, so the session closes without sending it.
  size_t output_queued_elsewhere = 0;  // For a replica. It counts towards the output limit.
  Transaction transaction;
  TypeMap state;

 private:
  friend class Dispatcher;

  // Past this, commands wait for the client to read, while we go on reading from it.
  static constexpr size_t kOutputHighWater = size_t{256} * 1024;
  // But not where the waiting commands take more memory than the replies, nor a replica's acknowledgements.
  bool waits_for_reader() const {
    return output.size() >= kOutputHighWater && output.size() >= input.size() &&
           kind != ClientClass::kReplica;
  }

  class Writer final : public RespWriter {
   public:
    explicit Writer(Session& session) : RespWriter(session.output.buffer()), session_(session) {}
    Ok error(const Error& error) override;

   private:
    void append_large(std::string_view bytes) override;
    void insert_header(size_t offset, std::string_view header) override;
    bool may_grow() override;
    bool may_send_directly() const;

    Session& session_;
  };

  Engine& engine_;
  Link* link_;
  Writer writer_{*this};
  Buffer held_messages_;
  std::optional<int64_t> over_soft_limit_since_ns_;  // By the steady clock.
};

}  // namespace rk
