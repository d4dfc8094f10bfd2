#pragma once

#include <malloc.h>

#include "features/persistence/load/rdb_load.hpp"
#include "features/persistence/snapshot/snapshots.hpp"
#include "unit/features/persistence/support.hpp"

namespace rk::test {

// Takes one piece of the RDB, and no more until the test lets it.
struct SlowTarget final : SnapshotTarget {
  SlowTarget(Engine& engine, RdbUse use) : engine(engine), kind(use) {}

  RdbUse use() const override { return kind; }
  void start() override { content_at_start = content_of(engine); }
  void write(std::string_view piece) override {
    bytes += piece;
    if (bytes.capacity() > std::string().capacity()) not_the_servers.set(malloc_usable_size(bytes.data()));
    full = true;
  }
  size_t backlog_bytes() const override { return full ? SIZE_MAX : 0; }
  void revise_header(std::string_view header) override { bytes.replace(0, header.size(), header); }
  bool goes_to_disk() const override { return kind != RdbUse::kReplica; }
  void finish() override { finished = true; }
  void fail(std::string_view reason) override { failure = reason; }

  void take_the_rest(TestEngine& server) {
    while (!finished && failure.empty()) {
      full = false;
      server.advance(1);
    }
  }
  std::map<std::string, std::string> content_in_bytes(size_t piece_bytes) const {
    TestEngine other;
    RdbLoad load(other.engine, RdbUse::kReplica);
    for (size_t at = 0; at < bytes.size(); at += piece_bytes) load.feed(bytes.substr(at, piece_bytes));
    load.end_input();
    load.install();
    return content_of(other.engine);
  }

  Engine& engine;
  RdbUse kind;
  std::map<std::string, std::string> content_at_start;
  std::string bytes;
  memory::TransientBytes not_the_servers{memory::Transient::kBuffers};
  std::string failure;
  bool full = false;
  bool finished = false;
};

}  // namespace rk::test
