// MAXCOUNT and MAXSIZE: what one XREAD or XREADGROUP may give over all its streams. Entries are admitted
// before they are served, so one that does not fit is not made pending either. The first always fits, and
// none does after one that did not, so a reader always gets on and never skips an entry.
#pragma once

#include "types/stream/log.hpp"

namespace rk::stream {

class ReadBudget {
 public:
  struct Limits {
    size_t entries = SIZE_MAX;
    size_t bytes = SIZE_MAX;    // Of the whole reply, as RESP.
    bool shows_claims = false;  // Each entry is followed by two numbers.
  };

  explicit ReadBudget(Limits limits);

  bool is_limited() const { return limits_.entries != SIZE_MAX || limits_.bytes != SIZE_MAX; }
  bool has_refused() const { return has_refused_; }

  // The stream's name is charged along with its first entry.
  void turn_to(std::string_view key);
  bool admit(const StreamEntry& entry);
  // For a pending entry that the stream no longer has.
  bool admit_deleted(StreamId id);
  // Gives the count to read the range with, which is at most `count`.
  size_t admit_range(const StreamLog& log, IdRange range, size_t count);

 private:
  bool admit_bytes(size_t bytes);

  Limits limits_;
  size_t entries_ = 0;
  size_t bytes_;
  size_t uncharged_bytes_ = 0;
  bool has_refused_ = false;
};

}  // namespace rk::stream
