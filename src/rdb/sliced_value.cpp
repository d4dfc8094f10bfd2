#include "rdb/sliced_value.hpp"

#include "rdb/streams.hpp"
#include "rdb/value_writer.hpp"

namespace rk::rdb {
namespace {

class SlicedString final : public SlicedValue {
 public:
  explicit SlicedString(const Entry& entry) : frozen_(entry.box()->freeze()) {}

  bool write_some(Output& out) override {
    return frozen_->read_some([&](const Element& piece) {
      if (piece.name.size() == frozen_->size()) return out.string(piece.name);
      if (!started_) out.length(frozen_->size());
      started_ = true;
      out.buffer.append(piece.name);
    });
  }

 private:
  std::unique_ptr<Frozen> frozen_;
  bool started_ = false;
};

class SlicedCollection final : public SlicedValue {
 public:
  SlicedCollection(Code code, const Entry& entry) : writer_(code, entry), frozen_(entry.box()->freeze()) {}

  bool write_some(Output& out) override {
    if (!std::exchange(started_, true)) writer_.write_head(out, frozen_->size());
    return frozen_->read_some([&](const Element& element) { writer_.write_element(out, element); });
  }

 private:
  CollectionWriter writer_;
  std::unique_ptr<Frozen> frozen_;
  bool started_ = false;
};

class SlicedStream final : public SlicedValue {
 public:
  SlicedStream(Code code, const StreamContent& stream)
      : blocks_(stream.log.lend_blocks()), tail_(code, stream) {}

  bool write_some(Output& out) override {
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

}  // namespace

std::unique_ptr<SlicedValue> slice_value(Code code, const Entry& entry) {
  if (entry.type() == Type::kString) return std::make_unique<SlicedString>(entry);
  if (entry.type() == Type::kStream)
    return std::make_unique<SlicedStream>(code, View<Stream>(&entry)->content());
  return std::make_unique<SlicedCollection>(code, entry);
}

}  // namespace rk::rdb
