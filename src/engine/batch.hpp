// Some pipelined requests, parsed together so that their cache misses overlap.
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
  void prefer_own_names(CommandTable& commands);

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
  size_t lookup_count_ = 0;
  size_t ready_ = 0;
  size_t used_ = 0;
  bool may_insert_ = false;
  bool goes_deep_ = false;         // Whether the first lines of an entry may not be all that is needed.
  std::array<size_t, 4> reached_;  // How many lookups have taken each step.
};

}  // namespace rk
