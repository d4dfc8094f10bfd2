// Takes a session's bytes to its handlers: parses a batch, prefetches its keys, then checks and runs each
// command in order.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "redkite/base/status.hpp"

namespace rk {

class Batch;
class Call;
class Engine;
class Session;
class Stopwatch;
struct Request;

class Dispatcher {
 public:
  explicit Dispatcher(Engine& engine);
  ~Dispatcher();

  // Runs what it can of the session's input, then of `bytes`, and keeps the rest as its input.
  void receive(Session& session, std::string_view bytes = {});
  // Runs whole requests from the start of `bytes` while the session can, and returns their length.
  size_t run_requests(Session& session, std::string_view bytes);

  // For the commands of EXEC and of scripts. The caller authorizes each one first, and reports errors.
  Status authorize(Call& call);
  Status run_nested(Call& call, Stopwatch& stopwatch);
  // Runs a woken command, and writes its error if it has one.
  void run_woken(Call& call);

  // The innermost call whose handler is running, or null.
  const Call* running_call() const { return running_call_; }

  // Lets the sessions that Guards::postpone has postponed try again.
  void resume_postponed();
  size_t postponed_count() const { return postponed_.size(); }
  void forget(Session& session);

 private:
  class Level;

  // Returns false if the request was postponed.
  bool run_request(Session& session, const Request& request, Stopwatch& stopwatch);
  Status check(Call& call, const Request& request, Stopwatch& stopwatch);
  Status check_memory(Call& call, const Request& request, Stopwatch& stopwatch);
  void postpone(Session& session);
  void refuse(Session& session, const Request& request, const Error& error);
  void run_outermost(Call& call, Stopwatch& stopwatch);
  Status invoke(Call& call, Stopwatch& stopwatch);
  Status run_handler(Call& call);
  void record_as_typed(Call& call);
  void finish_reply(Session& session, size_t output_before);

  Engine& engine_;
  std::vector<std::unique_ptr<Batch>> batches_;  // One for each level of serve_meanwhile.
  size_t depth_ = 0;
  const Call* running_call_ = nullptr;
  bool clock_moved_ = false;
  std::vector<Session*> postponed_;
};

}  // namespace rk
