// Some pipelined requests, parsed together so that their cache misses overlap.
#pragma once

#include <array>
#include <span>

#include "redkite/engine/command_table.hpp"
#include "redkite/resp/request_parser.hpp"
#include "redkite/types/table.hpp"

namespace rk {

struct Request {
  Argv argv;  // Empty for a blank line.
  std::string_view encoded;
  CommandEntry* command;  // Null if there is no such command.
};

class Batch {
 public:
  // `progress` is for the first request. Returns an error only if that one is malformed, so that errors come
  // in the order of execution.
  Status parse(std::string_view bytes, const RequestLimits& limits, ParseProgress& progress,
               const CommandTable& commands);
  std::span<const Request> requests() const { return {requests_.data(), size_}; }

  // Only a hint: it changes nothing, and is harmless if the requests go on to change the table.
  void prefetch(const Table<Entry>& table);

 private:
  static constexpr size_t kMostRequests = 32;
  static constexpr size_t kMostLookups = 128;

  struct Lookup {
    uint64_t hash;
    const std::string_view* member;
    const Entry* entry;
  };

  size_t start_lookups(const Table<Entry>& table);

  RequestParser parser_;
  std::array<Request, kMostRequests> requests_;
  std::array<Lookup, kMostLookups> lookups_;
  size_t size_ = 0;
};

}  // namespace rk
