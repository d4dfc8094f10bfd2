// Empties sparse pages of the slabs, so that resident memory follows the data.
//
// An entry or a segment leads to whatever points to it, so those move a page at a time. The parts of boxes do
// not, and so they move in passes over the whole keyspace:
//
//   resting --- much could be freed ---> closing ---> walking ---> reopening ---> resting
//                                        sparse       every box    pages that
//                                        pages        moves out    did not empty
//
// A page stays if a snapshot or a copy shares a part in it. After a pass that achieved little, the next one
// waits, longer each time.
#pragma once

#include <deque>
#include <string>

#include "redkite/keyspace/keyspace.hpp"

namespace rk {

class Relocator;

class Compactor {
 public:
  explicit Compactor(Keyspace& keyspace) : keyspace_(keyspace) {}
  Compactor(const Compactor&) = delete;
  ~Compactor();

  // One bounded step, between commands. Returns whether it did anything. It is quick to say no.
  bool step();
  bool is_in_pass() const { return state_ != State::kResting; }

 private:
  enum class State { kResting, kClosing, kWalking, kReopening };

  // A box that one step did not finish. Entries move, so it is found again by its key.
  struct Unfinished {
    int db;
    std::string key;
    size_t units_done;
  };

  bool advance_pass();
  bool is_pass_worthwhile() const;
  void close_some_pages();
  void walk_some_keys();
  void resume_some_boxes();
  std::optional<size_t> compact_box(Entry& entry, Relocator& relocator, size_t units_done);
  void reopen_some_pages();

  Keyspace& keyspace_;
  State state_ = State::kResting;

  size_t closed_pages_ = 0;
  size_t reopened_pages_ = 0;
  int db_ = 0;
  Cursor cursor_ = 0;
  std::deque<Unfinished> unfinished_;

  UnixMs last_pass_at_ = 0;
  int64_t rest_ms_ = 0;
};

}  // namespace rk
