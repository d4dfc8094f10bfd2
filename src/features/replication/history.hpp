// Names the state of the data: an ID and an offset in a stream of writes. Two servers at the same ID and
// offset hold the same data, which is all that a partial resync rests on. So the ID changes whenever the data
// may move on without the offset, or apart from the other servers that share it.
#pragma once

#include <string>

#include "features/replication/block_queue.hpp"

namespace rk {

class History {
 public:
  static constexpr size_t kIdLength = 40;

  History() { forget(); }

  // If not, writes are not counted, and nobody can resume from here.
  bool is_kept() const { return kept_; }
  const std::string& id() const { return id_; }
  int64_t offset() const { return backlog.end(); }
  // The ID before the last `rename`, and the offset up to which it is the same stream.
  const std::string& previous_id() const { return previous_id_; }
  int64_t previous_end() const { return previous_end_; }

  // Whether the backlog has all that follows this state.
  bool can_continue(std::string_view id, int64_t offset) const;

  // Starts to keep a stream that has nothing to do with the one so far.
  void restart(std::string id, int64_t offset);
  // The stream goes on under a new primary.
  void rename(std::string id);
  void forget();

  static std::string new_id();

  BlockQueue backlog;   // The latest bytes. Replicas are sent theirs from here, too.
  int selected_db = 0;  // By a primary's stream, at `offset`.

 private:
  bool kept_ = false;
  std::string id_;
  std::string previous_id_;
  int64_t previous_end_ = -1;
};

}  // namespace rk
