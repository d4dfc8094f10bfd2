// Some pipelined requests, parsed together so that their cache misses overlap.
//
// Finding a value is a chain of loads, each of which gives the address of the next: the table's bucket, the
// entry, the rest of the value or its box, and a member in the box. One lookup cannot overlap these misses,
// but different lookups can. So `parse` lists the keys of all requests, in order, and they move through four
// steps in bursts of
// 16. Each step runs one burst behind the step before it, whose memory has had that long to arrive:
//
//   lookups_: [ done | about to run | 16 more      | 16 more      | 16 more       | untouched ]
//                    ^ used_        ^ ready_
//   latest step:       kFetchMember   kFetchValue    kFetchEntry    kFetchBucket
//   reached_[step] = ready_ +     0             16             32              48, at most lookup_count_
//
// When a request needs a lookup beyond `ready_`, that moves on by a burst, and each step, first to last,
// takes the lookups between its old and new `reached_`. The first burst finds the pipeline empty, so there a
// lookup takes several steps at once. The last two steps are skipped while no command of the batch reads a
// collection and entries are small, since the second step has then fetched all that is needed.
//
// Requests that run meanwhile may move or free an entry that an earlier step found. So each guess carries the
// keyspace's version, and one that is out of date is made again before it is followed.
#pragma once

#include <array>
#include <span>

#include "redkite/engine/command_table.hpp"
#include "redkite/keyspace/keyspace.hpp"
#include "redkite/resp/request_parser.hpp"

namespace rk {

struct Request {
  Argv argv;  // Empty for a blank line.
  std::string_view encoded;
  CommandEntry* command;  // Null if there is no such command.
  size_t lookups_end;
};

class Batch {
 public:
  // `progress` is for the first request. Returns an error only if that one is malformed, so that errors come
  // in the order of execution.
  Status parse(std::string_view bytes, const RequestLimits& limits, ParseProgress& progress,
               const CommandTable& commands);
  std::span<const Request> requests() const { return {requests_.data(), size_}; }

  // Ends the life of the requests.
  void clear() {
    size_ = 0;
    parser_.clear();
  }

  // For a replay: a command's own name wins over what clients call it.
  void resolve_as_replay(CommandTable& commands);
  bool has_unknown_command() const;

  // Call before running each request, in order: it fetches what the next few will need, and tells the
  // keyspace what it has learnt of this one's keys. Only a hint: requests may change the table as they like.
  void prefetch_ahead_of(const Request& request, Keyspace& keyspace, int db) {
    if (request.lookups_end > ready_) prefetch_burst(request.lookups_end, keyspace, db);
    keyspace.expect(
        {&lookups_[0] + std::exchange(used_, request.lookups_end), &lookups_[0] + request.lookups_end});
  }

 private:
  static constexpr size_t kMostRequests = 128;
  static constexpr size_t kMostLookups = 256;

  void plan_lookups(Request& request);
  void prefetch_burst(size_t needed, const Keyspace& keyspace, int db);

  RequestParser parser_;
  std::array<Request, kMostRequests> requests_;
  size_t size_ = 0;
  std::array<KeyHint, kMostLookups> lookups_;
  std::array<const std::string_view*, kMostLookups> members_;  // To be looked up in the key's value; or null.
  std::array<const Command*, kMostLookups> commands_;          // Only for lookups with a member.
  size_t lookup_count_ = 0;
  size_t ready_ = 0;  // Lookups before this have taken every step. It may pass lookup_count_.
  size_t used_ = 0;   // Lookups before this belong to requests that have been run.
  bool may_insert_ = false;
  bool goes_deep_ = false;         // Whether the first lines of an entry may not be all that is needed.
  std::array<size_t, 4> reached_;  // How many lookups have taken each step.
};

}  // namespace rk
