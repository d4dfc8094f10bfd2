// MIGRATE. The whole server waits for the other one, which is what makes the move atomic.

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "features/persistence/parts.hpp"
#include "features/persistence/snapshot/saving.hpp"
#include "redkite/config/config.hpp"
#include "redkite/rdb/payload.hpp"
#include "redkite/resp/writer.hpp"

namespace rk {
namespace {

constexpr size_t kKeyIndex = 3;
constexpr size_t kOptionsIndex = 6;

constexpr Error kCannotConnect{"IOERR error or timeout connecting to the client"};
constexpr Error kCannotWrite{"IOERR error or timeout writing to target instance"};
constexpr Error kCannotRead{"IOERR error or timeout reading to target instance"};

// A blocking connection on which each step has a timeout.
class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  ~Destination() { disconnect(); }

  Status connect_to(const std::string& host, const std::string& port, int64_t timeout_ms) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (getaddrinfo(host.c_str(), port.c_str(), &hints, &first) != 0) return kCannotConnect;
    const timeval timeout{timeout_ms / 1000, timeout_ms % 1000 * 1000};
    for (const addrinfo* address = first; address != nullptr && fd_ < 0; address = address->ai_next) {
      fd_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
      for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
        setsockopt(fd_, SOL_SOCKET, option, &timeout, sizeof timeout);
      if (connect(fd_, address->ai_addr, address->ai_addrlen) != 0) disconnect();
    }
    freeaddrinfo(first);
    return fd_ < 0 ? Status(kCannotConnect) : kOk;
  }

  Status send_all(Buffer& requests) const {
    while (!requests.empty()) {
      const ssize_t count = send(fd_, requests.view().data(), requests.size(), MSG_NOSIGNAL);
      if (count < 0) return kCannotWrite;
      requests.consume(count);
    }
    return kOk;
  }

  Result<std::string> read_line() {
    constexpr size_t kLongestLine = 65536;
    size_t end = 0;
    while ((end = input_.view().find("\r\n")) == std::string_view::npos) {
      char* room = input_.reserve(kLongestLine);
      const ssize_t count = input_.size() > kLongestLine ? 0 : recv(fd_, room, kLongestLine, 0);
      if (count <= 0) return kCannotRead;
      input_.commit(room + count);
    }
    std::string line(input_.view().substr(0, end));
    input_.consume(end + 2);
    if (!line.starts_with('+') && !line.starts_with('-')) return kCannotRead;
    return line;
  }

  // For a command without which the keys must not be sent.
  Status run(Argv words) {
    Buffer request;
    write_command(request, words);
    RK_TRY(send_all(request));
    return verdict_on(RK_TRY(read_line()));
  }

  static Status verdict_on(const std::string& reply) {
    return reply.starts_with('-') ? fail("ERR Target instance replied with error: {}", reply.substr(1)) : kOk;
  }

 private:
  void disconnect() {
    if (fd_ >= 0) close(std::exchange(fd_, -1));
  }

  int fd_ = -1;
  Buffer input_;
};

struct MigrateOptions {
  bool copy = false;
  bool replace = false;
  Argv credentials;
  Argv keys;
};

Result<MigrateOptions> parse_options(Argv argv) {
  static constexpr Error kKeyAndKeys{
      "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string"};
  MigrateOptions options{.keys = argv.subspan(kKeyIndex, 1)};
  for (Args args(argv.subspan(kOptionsIndex)); args.more();) {
    if (args.take("COPY")) {
      options.copy = true;
    } else if (args.take("REPLACE")) {
      options.replace = true;
    } else if (args.take("AUTH", 1)) {
      options.credentials = args.next(1);
    } else if (args.take("AUTH2", 2)) {
      options.credentials = args.next(2);
    } else if (args.take("KEYS")) {
      if (!argv[kKeyIndex].empty()) return kKeyAndKeys;
      options.keys = args.next(args.remaining());
    } else {
      return err::kSyntax;
    }
  }
  return options;
}

void find_keys(Argv argv, KeyVisitor visit) {
  auto options = parse_options(argv);
  if (!options.ok()) return visit(kKeyIndex, use::kPop);
  for (const std::string_view& key : options->keys) visit(&key - argv.data(), use::kPop);
}

// Gives the keys that exist.
std::vector<std::string_view> write_restores(Call& call, const MigrateOptions& options, Buffer& requests) {
  // A node that is importing a slot takes its keys only from those who say that they know.
  const std::string_view restore = call.keyspace().has_slots() ? "RESTORE-ASKING" : "RESTORE";
  std::vector<std::string_view> keys;
  for (const std::string_view key : options.keys) {
    const ReadScope scope(call.keyspace());
    const Entry* entry = call.read_any(key);
    if (entry == nullptr) continue;
    const NumberText ttl(entry->has_deadline() ? std::max<int64_t>(entry->deadline() - call.now(), 1) : 0);
    const std::string payload =
        rdb::dump_value(call.keyspace().types.formats(), *entry, *call.config().rdbcompression);
    const std::string_view words[] = {restore, key, ttl, payload, "REPLACE"};
    write_command(requests, Argv(words).first(options.replace ? 5 : 4));
    keys.push_back(key);
  }
  return keys;
}

Status migrate(Call& call) {
  constexpr int64_t kDefaultTimeoutMs = 1000;
  const MigrateOptions options = RK_TRY(parse_options(call.argv()));
  const int64_t timeout_ms = RK_TRY(parse_integer(call.arg(5)));
  RK_TRY(parse_integer(call.arg(4)));
  Buffer requests;
  const std::vector<std::string_view> keys = write_restores(call, options, requests);
  if (keys.empty()) return call.reply().simple("NOKEY");

  Destination destination;
  RK_TRY(destination.connect_to(std::string(call.arg(1)), std::string(call.arg(2)),
                                timeout_ms > 0 ? timeout_ms : kDefaultTimeoutMs));
  if (!options.credentials.empty()) {
    std::vector<std::string_view> auth = {"AUTH"};
    auth.insert(auth.end(), options.credentials.begin(), options.credentials.end());
    RK_TRY(destination.run(auth));
  }
  RK_TRY(destination.run(std::array<std::string_view, 2>{"SELECT", call.arg(4)}));
  RK_TRY(destination.send_all(requests));

  std::string first_refusal;
  for (const std::string_view key : keys) {
    const std::string reply = RK_TRY(destination.read_line());
    if (reply.starts_with('-')) {
      if (first_refusal.empty()) first_refusal = reply;
    } else if (!options.copy) {
      call.edit_any(key, event::kDel).erase();
      call.replay_as("DEL", key);
    }
  }
  RK_TRY(Destination::verdict_on(first_refusal));
  return call.reply().ok();
}

bool is_target_login(const Config& /*config*/, Argv words, size_t index) {
  return follows_keyword(words, index, "AUTH") || follows_keyword(words, index, "AUTH2") ||
         follows_keyword(words, index, "AUTH2", 2);
}

// clang-format off
constexpr Command kCommands[] = {
    {"migrate", migrate, min_words(6), kWrite | kRewritten,
     {key(use::kPop, kKeyIndex), keys_after(use::kPop | use::kIncomplete, "KEYS", -2, -1)},
     "host port key destination-db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] "
     "[KEYS key [key ...]]",
     "Moves keys to another server.",
     {.categories = category::kDangerous, .tips = tips::kVaries, .find_keys = find_keys, .is_secret = is_target_login,
      .routing = Routing::kMovesKeys}},
};
// clang-format on

}  // namespace

void install_migrate(Engine& engine) { engine.commands.add(Group::kGeneric, kCommands); }

}  // namespace rk
