#include "conversation/conversation.hpp"

#include <fmt/ranges.h>

#include "app/install.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/startup.hpp"

namespace rk::test {
namespace {

std::unique_ptr<Config> make_config(std::string_view settings) {
  // Tests that fill memory mostly do so with one letter, so compression is on only for those that ask for it.
  const bool is_stress = std::getenv("REDKITE_COMPRESSION_STRESS") != nullptr;
  const std::string_view compression = is_stress ? "--compression-stress yes" : "--compression no";
  const std::vector<std::string> words = split_words(fmt::format("{} {}", compression, settings)).value();
  std::vector<const char*> argv = {"redkite-server"};
  for (const std::string& word : words) argv.push_back(word.c_str());
  auto config = std::make_unique<Config>();
  read_command_line(static_cast<int>(argv.size()), argv.data(), *config);
  return config;
}

std::string take_bytes(Output& bytes, size_t count) {
  std::string text;
  while (text.size() < count) {
    const std::string_view piece = bytes.view().substr(0, count - text.size());
    RK_CHECK(!piece.empty());
    text += piece;
    bytes.consume(piece.size());
  }
  return text;
}

std::string take_reply(Output& bytes) {
  std::string line(bytes.view().substr(0, bytes.view().find("\r\n")));
  bytes.consume(line.size() + 2);
  const char kind = line[0];
  if (kind == ':') return line.substr(1);
  if (kind == '_' || line == "$-1" || line == "*-1") return "nil";
  if (std::string_view("$=*%~>").find(kind) == std::string_view::npos) return line;
  const int64_t count = to_integer(line.substr(1)).value();
  if (kind == '$' || kind == '=') {
    const std::string text = take_bytes(bytes, count);
    bytes.consume(2);
    return '"' + text + '"';
  }
  std::vector<std::string> elements(count);
  for (std::string& element : elements) {
    element = take_reply(bytes);
    if (kind == '%') element += ": " + take_reply(bytes);
  }
  if (kind == '%') return fmt::format("{{{}}}", fmt::join(elements, ", "));
  return fmt::format("{}[{}]", kind == '*' ? "" : line.substr(0, 1), fmt::join(elements, ", "));
}

}  // namespace

Client::Client(TestEngine& engine)
    : engine_(engine),
      session_(engine.engine, this, {.address = "127.0.0.1:50000", .local_address = "127.0.0.1:6379"}) {
  engine.engine.register_session(session_);
}

std::string Client::run(std::string_view line) { return run_words(split_words(line).value()); }

std::string Client::run_words(const std::vector<std::string>& words) {
  Buffer request;
  write_command(request, std::vector<std::string_view>(words.begin(), words.end()));
  engine_.engine.dispatcher.receive(session_, request.view());
  engine_.end_turn();
  return next_reply();
}

std::string Client::next_reply() {
  return session_.output.empty() || !session_.may_send() ? kBlocked : take_reply(session_.output);
}

TestEngine::TestEngine(std::string_view settings, void (*install_extra)(Engine&))
    : config(make_config(settings)),
      engine(*config, clock),
      on_event_(engine.keyspace.signals.notified,
                [this](const Notification& happened) {
                  if ((happened.event.event_class & kDataEvents) == 0) return;
                  events_.push_back(fmt::format("{} {}", happened.event.name, happened.key));
                }),
      on_journal_(engine.journal.flushed, [this](std::string_view bytes) { journal_ += bytes; }) {
  log::set_level(log::Level::kNothing);
  install_everything(engine, install_extra);
  connect();
}

void TestEngine::end_turn() {
  engine.end_turn();
  for (Client& client : clients_) {
    Session& session = client.session();
    if (session.can_run() && !session.input.empty() && !session.running) engine.dispatcher.receive(session);
  }
  engine.journal.flush();
}

void TestEngine::advance(int64_t ms) {
  const int64_t until_ns = clock.elapsed_ns + ms * 1'000'000;
  // Work that goes on in slices would never let the time pass.
  constexpr int64_t kShortestTurnNs = 100'000;
  do {
    clock.elapsed_ns =
        std::min(until_ns, std::max(engine.scheduler.next_due_ns(), clock.elapsed_ns + kShortestTurnNs));
    end_turn();
  } while (clock.elapsed_ns < until_ns);
  end_turn();
}

std::vector<std::string> TestEngine::replicated() {
  std::vector<std::string> commands;
  const std::string journal = std::exchange(journal_, {});
  RequestParser parser;
  for (std::string_view rest = journal; !rest.empty(); parser.clear()) {
    ParseProgress progress;
    rest.remove_prefix(parser.parse(rest, {.max_bulk_bytes = INT32_MAX}, progress).size);
    std::string command = fmt::format("{}", fmt::join(parser.words(), " "));
    if (command != "SELECT 0") commands.push_back(std::move(command));
  }
  return commands;
}

}  // namespace rk::test
