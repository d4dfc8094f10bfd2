// The stream type's descriptor.

#include <fmt/format.h>

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "redkite/rdb/value_reader.hpp"
#include "types/stream/format/format.hpp"
#include "types/stream/idempotency_sweeper.hpp"
#include "types/stream/settings.hpp"

namespace rk {
namespace {

using namespace stream_format;

class SlicedStream final : public rdb::SlicedValue {
 public:
  SlicedStream(Code code, const StreamContent& stream)
      : blocks_(stream.log.lend_blocks()), tail_(code, stream) {}

  bool write_some(rdb::Output& out) override {
    if (!started_) out.length(blocks_.size());
    started_ = true;
    for (size_t bytes = 0; next_ < blocks_.size(); ++next_) {
      if (bytes >= Frozen::kSliceBytes) return true;
      const Loan<StreamBlock> block = std::move(blocks_[next_]);
      write_stream_block(out, *block);
      bytes += block->packed_bytes();
    }
    return tail_.write_some(out);
  }

 private:
  std::vector<Loan<StreamBlock>> blocks_;
  size_t next_ = 0;
  StreamTail tail_;
  bool started_ = false;
};

class StreamType final : public ValueType {
 public:
  explicit StreamType(Engine& engine)
      : ValueType(Stream::kType, "stream",
                  {.codes = {kStream, kStreamWithCounters, kStreamWithActiveTimes, kStreamWithIdempotency,
                             kStreamWithReleases}}),
        engine_(engine) {}

  std::string_view encoding(const Entry& /*entry*/) const override { return Stream::encoding(); }

  void digest(Digest& digest, const Entry& entry) const override {
    digest.append_number(Digest::kStream);
    View<Stream>(&entry)->content().log.scan({}, SIZE_MAX, [&](const StreamEntry& each) {
      digest.append(fmt::format("{}.{}", each.id().ms, each.id().seq));
      each.for_each_field([&](std::string_view field, std::string_view value) {
        digest.append(field);
        digest.append(value);
      });
    });
  }

  rdb::Layout layout_for(const Entry& entry) const override {
    return oldest_layout_for(View<Stream>(&entry)->content(), default_limits());
  }

  void save(Output& out, Code code, const Entry& entry) const override {
    const StreamContent& stream = View<Stream>(&entry)->content();
    out.length(stream.log.block_count());
    for (const Loan<StreamBlock>& block : stream.log.lend_blocks()) write_stream_block(out, *block);
    for (StreamTail tail(code, stream); tail.write_some(out);) {
    }
  }

  std::unique_ptr<rdb::SlicedValue> slice(Code code, const Entry& entry) const override {
    return std::make_unique<SlicedStream>(code, View<Stream>(&entry)->content());
  }

  Entry* load(rdb::ValueReader& reader, Input& in, Code code) const override {
    return reader.build<Stream>([&](Stream& stream) {
      read_stream(in, code, stream.create(default_limits()));
      if (!stream.content().idempotency.producers().empty()) engine_.feature<IdempotencySweeper>();
    });
  }

 private:
  IdempotencyLimits default_limits() const {
    return engine_.config.of<StreamSettings>().idempotency_limits();
  }

  Engine& engine_;
};

}  // namespace

namespace stream {

// Each is defined at the end of its file, after the rows.
using AddRows = void(CommandTable&);
AddRows add_append_commands;
AddRows add_entry_commands;
AddRows add_group_commands;
AddRows add_idempotency_commands;
AddRows add_info_commands;
AddRows add_pending_commands;
AddRows add_read_commands;

}  // namespace stream

void install_streams(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<StreamType>(engine));
  CommandTable& table = engine.commands;
  stream::add_append_commands(table);
  stream::add_idempotency_commands(table);
  stream::add_entry_commands(table);
  stream::add_group_commands(table);
  stream::add_info_commands(table);
  stream::add_pending_commands(table);
  stream::add_read_commands(table);
}

}  // namespace rk
