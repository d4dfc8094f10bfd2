// Runs the commands of one AOF file. Only whole transactions run. A command that cannot run is an error,
// unless it is sound and only finds other data than it once did: scripts can keep writes out of the log.
#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

// Any other error means damage, or a command that redkite would run differently from the server that logged
// it.
bool is_about_the_data(std::string_view error);

class Replay {
 public:
  // The commands start at `offset` of the file's `bytes`.
  Replay(Engine& engine, std::string_view bytes, size_t offset);

  // Runs about `budget_bytes`, and returns whether more remains. Throws std::runtime_error, naming the
  // offset.
  bool run_some(size_t budget_bytes);
  // The end of what has run. If that is short of the file's end when nothing remains, the rest is torn.
  size_t offset() const { return offset_; }
  // Whether the rest is damaged rather than torn, and within `aof-load-corrupt-tail-max-size`.
  bool found_damage() const { return found_damage_; }

 private:
  // Zero if it is unfinished. Leaves the words in `parser_`.
  size_t command_size_at(size_t offset);
  void check_command_at(size_t offset, bool& in_transaction);
  void refuse_if_commands_follow(size_t offset);
  void run_until(size_t end);
  void note_failure(const Call& call, const Error& error);
  void stop_at_error();

  Engine& engine_;
  std::string_view bytes_;
  size_t offset_;
  std::vector<size_t> starts_;  // Of the commands that are checked and have yet to run.
  std::vector<size_t> notes_;   // Likewise of the lines between them, such as timestamps.
  std::string first_error_;     // Of a transaction, the session remembers only the last.
  size_t skipped_ = 0;
  bool found_damage_ = false;
  RequestParser parser_;
  Session session_;
};

}  // namespace rk
