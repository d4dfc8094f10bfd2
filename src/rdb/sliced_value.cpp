#include "rdb/sliced_value.hpp"

#include "rdb/streams.hpp"
#include "rdb/value_writer.hpp"

namespace rk::rdb {
namespace {

class SlicedString final : public SlicedValue {
 public:
  explicit SlicedString(const Entry& entry) : source_(&entry), rest_(entry.value()) {}

  bool write_some(Output& out) override {
    constexpr size_t kSliceBytes = size_t{256} * 1024;
    if (!std::exchange(started_, true)) out.length(rest_.size());
    const std::string_view slice = rest_.substr(0, kSliceBytes);
    out.buffer.append(slice);
    rest_.remove_prefix(slice.size());
    return !rest_.empty();
  }

  size_t preserved_bytes() const override { return copy_.size(); }

  void let_go_of(const Entry& entry) override {
    if (&entry != source_) return;
    source_ = nullptr;
    copy_.append(rest_);
    rest_ = copy_.view();
  }

 private:
  const Entry* source_;
  std::string_view rest_;
  Buffer copy_;
  bool started_ = false;
};

class SlicedCollection final : public SlicedValue {
 public:
  SlicedCollection(Code code, const Entry& entry) : writer_(code, entry), frozen_(entry.box()->freeze()) {}

  bool write_some(Output& out) override {
    if (!std::exchange(started_, true)) writer_.write_head(out, frozen_->size());
    return frozen_->read_some([&](const Element& element) { writer_.write_element(out, element); });
  }

  size_t preserved_bytes() const override { return frozen_->preserved_bytes(); }

 private:
  CollectionWriter writer_;
  std::unique_ptr<Frozen> frozen_;
  bool started_ = false;
};

class SlicedStream final : public SlicedValue {
 public:
  SlicedStream(Code code, const Entry& entry)
      : frozen_(static_cast<FrozenStream*>(entry.box()->freeze().release())),
        tail_(code, frozen_->content()) {}

  bool write_some(Output& out) override {
    if (!std::exchange(started_, true)) out.length(frozen_->content().log.block_count());
    const auto block = frozen_->read_block();
    if (block == nullptr) return tail_.write_some(out);
    write_stream_block(out, *block);
    return true;
  }

  size_t preserved_bytes() const override { return frozen_->preserved_bytes(); }

 private:
  std::unique_ptr<FrozenStream> frozen_;
  StreamTail tail_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<SlicedValue> slice_value(Code code, const Entry& entry) {
  if (entry.type() == Type::kString) return std::make_unique<SlicedString>(entry);
  if (entry.type() == Type::kStream) return std::make_unique<SlicedStream>(code, entry);
  return std::make_unique<SlicedCollection>(code, entry);
}

}  // namespace rk::rdb
