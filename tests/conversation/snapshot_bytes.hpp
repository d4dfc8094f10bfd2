#pragma once

#include "conversation/conversation.hpp"
#include "features/persistence/load/rdb_load.hpp"
#include "features/persistence/snapshot/snapshots.hpp"

namespace rk::test {

// Takes one piece of a snapshot, and no more until the test lets it.
struct SnapshotBytes final : SnapshotTarget {
  RdbUse use() const override { return RdbUse::kReplica; }
  void start() override {}
  void write(std::string_view piece) override {
    bytes += piece;
    full = true;
  }
  size_t backlog_bytes() const override { return full ? SIZE_MAX : 0; }
  void revise_header(std::string_view header) override { bytes.replace(0, header.size(), header); }
  bool goes_to_disk() const override { return false; }
  void finish() override { finished = true; }
  void fail(std::string_view reason) override {
    finished = true;
    FAIL() << reason;
  }

  void take_the_rest(TestEngine& server) {
    while (!finished) {
      full = false;
      server.advance(1);
    }
  }

  std::string bytes;
  bool full = false;
  bool finished = false;
};

inline void load_snapshot(TestEngine& server, std::string_view bytes) {
  RdbLoad load(server.engine, RdbUse::kReplica);
  load.feed(bytes);
  load.end_input();
  load.install();
}

}  // namespace rk::test
