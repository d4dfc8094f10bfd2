#include "rdb/sliced_value.hpp"

#include <map>

#include "rdb/streams.hpp"
#include "rdb/value_writer.hpp"

namespace rk::rdb {
namespace {

class SlicedString final : public SlicedValue {
 public:
  explicit SlicedString(const Entry& entry) : source_(&entry), rest_(entry.value()) {}

  bool write_some(Output& out) override {
    if (written_ == 0) out.length(rest_.size());
    const std::string_view slice = rest_.substr(0, kSliceBytes);
    char* to = out.buffer.reserve(slice.size());
    out.buffer.commit(to + slice.copy(to, slice.size()));
    for (auto old = old_pieces_.begin(); old != old_pieces_.end() && old->first < written_ + slice.size();
         old = old_pieces_.erase(old)) {
      old->second.copy(to + (old->first - written_), kPieceBytes);
    }
    written_ += slice.size();
    rest_.remove_prefix(slice.size());
    return !rest_.empty();
  }

  size_t preserved_bytes() const override {
    return copy_.size() + old_pieces_.size() * (kPieceBytes + kBookkeepingBytes);
  }

  void preserve(const Entry& entry, size_t offset, size_t count) override {
    if (&entry != source_) return;
    for (size_t at = std::max(offset - offset % kPieceBytes, written_); at < offset + count;
         at += kPieceBytes)
      old_pieces_.try_emplace(at, rest_.substr(at - written_, kPieceBytes));
  }

  void let_go_of(const Entry& entry) override {
    if (&entry != source_) return;
    source_ = nullptr;
    copy_.append(rest_);
    rest_ = copy_.view();
  }

 private:
  static constexpr size_t kPieceBytes = 256;
  static constexpr size_t kSliceBytes = 1024 * kPieceBytes;
  static constexpr size_t kBookkeepingBytes = 96;

  const Entry* source_;
  size_t written_ = 0;
  std::string_view rest_;
  std::map<size_t, std::string> old_pieces_;  // By offset: those of `rest_` that have changed.
  Buffer copy_;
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
