#include "types/stream/block.hpp"

#include <algorithm>
#include <bit>

#include "redkite/base/bytes.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/numbers.hpp"

namespace rk {
namespace {

// A closing size from this up is written as four bytes and then this mark.
constexpr uint8_t kLongEntry = 255;

size_t text_size(std::string_view text) { return varint_size(text.size()) + text.size(); }

char* put_text(char* to, std::string_view text) {
  return std::copy(text.begin(), text.end(), put_varint(to, text.size()));
}

size_t listpack_number_size(int64_t number) {
  if (number >= 0 && number < 128) return 2;
  const unsigned bits = std::bit_width(static_cast<uint64_t>(number < 0 ? ~number : number)) + 1;
  if (bits <= 13) return 3;
  return bits <= 32 ? 2 + (bits + 7) / 8 : 10;
}

size_t listpack_text_size(std::string_view text) {
  if (const auto number = to_integer(text)) return listpack_number_size(*number);
  const size_t header = text.size() < 64 ? 1 : text.size() < 4096 ? 2 : 5;
  return header + text.size() + varint_size(header + text.size());
}

}  // namespace

StreamBlock::StreamBlock(StreamId id, StreamFields fields, size_t expected_bytes) : base_(id) {
  constexpr size_t kListpackFrameBytes = 9;
  const size_t count = fields.size() / 2;
  size_t names_size = varint_size(count);
  listpack_bytes_ = kListpackFrameBytes + listpack_number_size(count);
  for (size_t i = 0; i < fields.size(); i += 2) {
    names_size += text_size(fields[i]);
    listpack_bytes_ += listpack_text_size(fields[i]);
  }
  set_capacity(std::max(names_size, expected_bytes));
  char* to = put_varint(data_, count);
  for (size_t i = 0; i < fields.size(); i += 2) to = put_text(to, fields[i]);
  begin_ = end_ = names_size;
  append(id, fields);
}

StreamBlock::StreamBlock(const StreamBlock& other)
    : Shareable(other),
      base_(other.base_),
      top_(other.top_),
      begin_(other.begin_),
      end_(other.end_),
      size_(other.size_),
      appended_(other.appended_),
      listpack_bytes_(other.listpack_bytes_) {
  set_capacity(other.capacity_);
  std::copy_n(other.data_, end_, data_);
}

StreamBlock::StreamBlock(StreamBlock&& other) noexcept
    : base_(other.base_),
      top_(other.top_),
      data_(std::exchange(other.data_, nullptr)),
      capacity_(other.capacity_),
      begin_(other.begin_),
      end_(other.end_),
      size_(other.size_),
      appended_(other.appended_),
      listpack_bytes_(other.listpack_bytes_) {}

StreamBlock::~StreamBlock() {
  if (data_ != nullptr) memory::chunks.release(data_, capacity_);
}

StreamEntry StreamBlock::at(Offset offset) const {
  const char* start = data_ + offset;
  const char* cursor = start;
  const uint64_t ms = take_varint(cursor);
  const uint64_t seq = take_varint(cursor);
  const uint64_t shape = take_varint(cursor);
  const size_t size = cursor - start + shape / 2;

  StreamEntry entry;
  entry.id_ = {base_.ms + ms, ms == 0 ? base_.seq + seq : seq};
  entry.names_ = shape % 2 == 0 ? data_ : nullptr;
  entry.body_ = cursor;
  entry.body_end_ = start + size;
  entry.end_ = offset + size + (size < kLongEntry ? 1 : 5);
  return entry;
}

StreamBlock::Offset StreamBlock::before(Offset offset) const {
  const auto size = load<uint8_t>(data_ + offset - 1);
  return size < kLongEntry ? offset - 1 - size : offset - 5 - load<uint32_t>(data_ + offset - 5);
}

StreamBlock::Offset StreamBlock::lower_bound(StreamId id) const {
  if (id <= base_) return begin_;
  if (id > top_) return end_;
  const bool nearer_top =
      base_.ms == top_.ms ? top_.seq - id.seq < id.seq - base_.seq : top_.ms - id.ms < id.ms - base_.ms;
  Offset offset = nearer_top ? end_ : begin_;
  if (nearer_top) {
    while (offset != begin_ && at(before(offset)).id_ >= id) offset = before(offset);
    return offset;
  }
  while (offset != end_) {
    const StreamEntry entry = at(offset);
    if (entry.id_ >= id) break;
    offset = entry.end_;
  }
  return offset;
}

bool StreamBlock::has_room(StreamFields fields, BlockLimits limits) const {
  if (limits.entries != 0 && appended_ >= limits.entries) return false;
  size_t bytes = listpack_bytes_ + listpack_number_size(size_) + listpack_number_size(appended_ - size_);
  for (const std::string_view text : fields) bytes += text.size();
  return bytes < (limits.bytes == 0 ? kMaxBytes : std::min(limits.bytes, kMaxBytes));
}

bool StreamBlock::has_names_of(StreamFields fields) const {
  const char* names = data_;
  if (take_varint(names) != fields.size() / 2) return false;
  for (size_t i = 0; i < fields.size(); i += 2) {
    if (StreamEntry::take_text(names) != fields[i]) return false;
  }
  return true;
}

void StreamBlock::append(StreamId id, StreamFields fields) {
  const bool own_names = !has_names_of(fields);
  const size_t count = fields.size() / 2;
  const size_t first = own_names ? 0 : 1;
  const size_t step = own_names ? 1 : 2;

  size_t body = own_names ? varint_size(count) : 0;
  for (size_t i = first; i < fields.size(); i += step) {
    body += i + 1 < fields.size() ? text_size(fields[i]) : fields[i].size();
    listpack_bytes_ += listpack_text_size(fields[i]);
  }
  // Redis adds flags, the ID's distance from the base, perhaps a field count, and a count of all these items.
  listpack_bytes_ += listpack_number_size(0) + listpack_number_size(id.ms - base_.ms) +
                     listpack_number_size(id.seq - base_.seq) +
                     (own_names ? listpack_number_size(count) : 0) +
                     listpack_number_size(own_names ? 2 * count + 4 : count + 3);

  const uint64_t ms = id.ms - base_.ms;
  const uint64_t seq = ms == 0 ? id.seq - base_.seq : id.seq;
  const uint64_t shape = body * 2 + (own_names ? 1 : 0);
  const size_t size = varint_size(ms) + varint_size(seq) + varint_size(shape) + body;
  const size_t new_end = end_ + size + (size < kLongEntry ? 1 : 5);
  if (new_end > capacity_) set_capacity(std::max<size_t>(new_end, size_t{capacity_} + capacity_ / 4));

  char* to = put_varint(put_varint(put_varint(data_ + end_, ms), seq), shape);
  if (own_names) to = put_varint(to, count);
  for (size_t i = first; i < fields.size(); i += step)
    to = i + 1 < fields.size() ? put_text(to, fields[i]) : copy_bytes(to, fields[i]);
  if (size >= kLongEntry) store<uint32_t>(to, size);
  store<uint8_t>(data_ + new_end - 1, std::min<size_t>(size, kLongEntry));

  end_ = new_end;
  top_ = id;
  ++size_;
  ++appended_;
}

StreamBlock::Offset StreamBlock::erase(Offset offset) {
  const Offset next = at(offset).end_;
  --size_;
  // Trimming comes this way, and will soon take the whole block.
  if (offset == begin_) return begin_ = next;
  end_ = std::copy(data_ + next, data_ + end_, data_ + offset) - data_;
  if (end_ < capacity_ / 2) shrink_to_fit();
  return offset;
}

void StreamBlock::set_capacity(size_t bytes) {
  bytes = Slab::good_size(bytes);
  data_ = static_cast<char*>(data_ == nullptr ? memory::chunks.allocate(bytes)
                                              : memory::chunks.resize(data_, capacity_, bytes));
  capacity_ = bytes;
}

}  // namespace rk
