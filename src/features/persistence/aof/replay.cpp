#include "features/persistence/aof/replay.hpp"

#include <algorithm>

#include "redkite/base/log.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/renaming.hpp"

namespace rk {
namespace {

constexpr RequestLimits kLimits{.max_bulk_bytes = INT32_MAX};

[[noreturn]] void refuse(size_t offset, std::string_view reason) {
  throw std::runtime_error(fmt::format("offset {}: {}", offset, reason));
}

// Bytes that are not a command at all, as opposed to a command that cannot run.
struct Damage : std::runtime_error {
  Damage(size_t offset, std::string_view reason)
      : runtime_error(fmt::format("offset {}: {}", offset, reason)) {}
};

std::string shown(std::string_view word) {
  constexpr size_t kMostShownBytes = 100;
  return quote(word.substr(0, kMostShownBytes));
}

std::string describe(Argv words) {
  return words.size() > 1 ? shown(words[0]) + " " + shown(words[1]) : shown(words[0]);
}

}  // namespace

bool is_about_the_data(std::string_view error) {
  constexpr std::string_view kStarts[] = {"WRONGTYPE",
                                          "BUSYKEY",
                                          "BUSYGROUP",
                                          "NOGROUP",
                                          err::kNoSuchKey.text,
                                          err::kNotInteger.text,
                                          err::kOverflow.text,
                                          "ERR index out of range",
                                          "ERR hash value is not",
                                          "ERR No such message in stream",
                                          "ERR The ID specified in XADD is equal or smaller",
                                          "ERR The ID specified in XSETID is smaller",
                                          "ERR The XGROUP subcommand requires the key"};
  return std::ranges::any_of(kStarts, [error](std::string_view start) { return error.starts_with(start); });
}

Replay::Replay(Engine& engine, std::string_view bytes, size_t offset)
    // After a power cut, a file may be longer than what was written to it, and end in zeros.
    : engine_(engine),
      bytes_(bytes.substr(0, std::max(offset, bytes.find_last_not_of('\0') + 1))),
      offset_(offset),
      session_(engine) {
  session_.replays = true;
}

size_t Replay::command_size_at(size_t offset) {
  if (bytes_[offset] != '*') throw Damage(offset, "no command starts here");
  parser_.clear();
  ParseProgress progress;
  const auto [size, status] = parser_.parse(bytes_.substr(offset), kLimits, progress);
  if (!status.ok() ||
      (size != 0 && (parser_.words().empty() || !has_line_ends(bytes_.substr(offset), parser_.words())))) {
    throw Damage(offset, "the command is malformed");
  }
  return size;
}

void Replay::check_command_at(size_t offset, bool& in_transaction) {
  const Argv words = parser_.words();
  const CommandEntry* command = resolve_for_replay(engine_.commands, words);
  if (command == nullptr) refuse(offset, fmt::format("the command {} is unknown", describe(words)));
  if ((command->flags & (kOpensQueue | kRunsQueue)) == 0) return;
  const bool opens = (command->flags & kOpensQueue) != 0;
  if (opens == in_transaction) refuse(offset, "MULTI and EXEC do not match");
  in_transaction = opens;
}

// A damaged length makes a command seem to run past the end, just as a torn one does. But then whole commands
// follow it, up to the very end, and cutting it off would lose them.
void Replay::refuse_if_commands_follow(size_t offset) {
  constexpr std::string_view kBoundary = "\r\n*";
  for (size_t at = bytes_.find(kBoundary, offset); at != std::string_view::npos;
       at = bytes_.find(kBoundary, at)) {
    at += kBoundary.size() - 1;
    while (bytes_[at] == '*') {
      parser_.clear();
      ParseProgress progress;
      const size_t size = parser_.parse(bytes_.substr(at), kLimits, progress).size;
      if (size == 0 || parser_.words().empty() ||
          resolve_for_replay(engine_.commands, parser_.words()) == nullptr)
        break;
      at += size;
      if (at == bytes_.size()) throw Damage(offset, "a length runs over the commands that follow");
    }
  }
}

bool Replay::run_some(size_t budget_bytes) {
  const size_t stop = offset_ + budget_bytes;
  size_t at = offset_;
  size_t whole_until = offset_;
  bool in_transaction = false;
  bool torn = false;
  try {
    while (at < bytes_.size() && (at < stop || in_transaction) && !torn) {
      if (bytes_[at] == '#') {
        const size_t line_end = bytes_.find('\n', at);
        torn = line_end == std::string_view::npos;
        if (torn) break;
        notes_.push_back(std::exchange(at, line_end + 1));
      } else if (const size_t size = command_size_at(at); size != 0) {
        check_command_at(at, in_transaction);
        starts_.push_back(at);
        at += size;
      } else {
        refuse_if_commands_follow(at);
        torn = true;
      }
      if (!in_transaction) whole_until = at;
    }
  } catch (const Damage&) {
    if (std::cmp_greater_equal(bytes_.size() - whole_until, *engine_.config.aof_load_corrupt_tail_max_size))
      throw;
    torn = found_damage_ = true;
  }
  run_until(whole_until);
  return !torn && at < bytes_.size();
}

void Replay::note_failure(const Call& call, const Error& error) {
  constexpr size_t kMostLogged = 10;
  if (&call.session() != &session_ || call.origin() == Origin::kScript) return;
  if (!is_about_the_data(error.text)) {
    if (first_error_.empty()) first_error_ = error.text;
  } else if (++skipped_ <= kMostLogged) {
    log::warning("Skipping {} in the AOF, which may need a write that a script kept out of it: {}{}",
                 describe(call.argv()), error.text,
                 skipped_ == kMostLogged ? ". No more of these are logged" : "");
  }
}

void Replay::stop_at_error() {
  std::string& error = session_.last_replay_error;
  if (error.empty()) return;
  if (!first_error_.empty()) error = first_error_;
  if (is_about_the_data(error)) {
    error.clear();
  } else {
    session_.close();
  }
}

void Replay::run_until(size_t end) {
  const Subscription<&Hooks::after_run> on_run(engine_.hooks.after_run,
                                               [this](Call& call, const Status& status) {
                                                 if (!status.ok()) note_failure(call, status.error());
                                               });
  const Subscription<&Hooks::after_command> on_command(engine_.hooks.after_command,
                                                       [this] { stop_at_error(); });
  while (offset_ < end) {
    if (bytes_[offset_] == '#') {
      offset_ = bytes_.find('\n', offset_) + 1;
      continue;
    }
    const auto note = std::ranges::upper_bound(notes_, offset_);
    const size_t stop = note == notes_.end() ? end : std::min(end, *note);
    offset_ += engine_.dispatcher.run_requests(session_, bytes_.substr(offset_, stop - offset_));
    if (session_.can_run()) continue;
    const size_t start = *std::prev(std::ranges::lower_bound(starts_, offset_));
    command_size_at(start);
    refuse(start,
           fmt::format("the command {} failed: {}", describe(parser_.words()), session_.last_replay_error));
  }
  starts_.clear();
  notes_.clear();
}

}  // namespace rk
