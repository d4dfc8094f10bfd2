// Most clients send one request and wait, so a Batch has nothing with which to overlap that request's cache
// misses. But other clients' sockets have to be read too, and a system call takes longer than a miss. So a
// lone request waits here while the next two sockets are read:
//
//   socket read:     A              B              C              D
//   request A:       fetch bucket   fetch entry    run
//   request B:                      fetch bucket   fetch entry    run
//
// Requests still run in the order in which they were read, and all within the turn.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "redkite/engine/engine.hpp"
#include "redkite/resp/request_parser.hpp"

namespace rk {

class Connection;

class LoneRequests {
 public:
  explicit LoneRequests(const Keyspace& keyspace) : keyspace_(keyspace) {}

  // For what a connection with no other input has just read. Anything but one short request runs at once,
  // after those that are waiting. Must not be called while a command is running.
  void run_soon(Connection& connection, std::string_view bytes);
  // A long command may call this for the requests behind its own.
  void run_all();

 private:
  static constexpr size_t kMostBytes = 4096;

  struct Request {
    Connection* connection;
    int db;
    uint64_t key_hash;
    size_t size;
    std::array<char, kMostBytes> bytes;
  };

  Request& at(size_t place) { return ring_[(first_ + place) % ring_.size()]; }
  std::optional<std::string_view> likely_key_of(std::string_view bytes);
  void fetch_entry(const Request& request) const;
  void run_first();

  const Keyspace& keyspace_;
  RequestParser parser_;
  std::array<Request, 3> ring_;
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace rk
