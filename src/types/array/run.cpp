#include "types/array/run.hpp"

#include "redkite/base/check.hpp"

namespace rk::arrays {
namespace {

// The sizes of eight tags, none of a long text, added up in pairs.
uint64_t sizes_in_pairs(uint64_t tags) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kEveryOtherByte = 0x00FF00FF00FF00FF;
  const uint64_t sizes = tags & ~((tags >> 7 & kOnes) * 0xF0);
  return (sizes + (sizes >> 8)) & kEveryOtherByte;
}

// The seven bytes before the tags must be readable.
size_t sum_of_sizes(const uint8_t* tags, size_t count) {
  uint64_t sums = 0;
  for (; count >= 8; count -= 8) sums += sizes_in_pairs(load<uint64_t>(tags + count - 8));
  if (count > 0) sums += sizes_in_pairs(load<uint64_t>(tags + count - 8) >> (64 - 8 * count));
  return sums * 0x0001000100010001 >> 48;
}

// Bytes that a splice keeps.
struct Kept {
  size_t old_offset;
  size_t new_offset;
  size_t size;
};

// The parts ascend. In this order none is overwritten before it has moved.
void move_parts(const char* from, char* to, const std::array<Kept, 3>& parts) {
  const auto move = [&](const Kept& part) {
    if (part.size > 0) std::memmove(to + part.new_offset, from + part.old_offset, part.size);
  };
  for (const Kept& part : parts) {
    if (from != to || part.new_offset < part.old_offset) move(part);
  }
  for (auto part = parts.rbegin(); from == to && part != parts.rend(); ++part) {
    if (part->new_offset > part->old_offset) move(*part);
  }
}

}  // namespace

size_t Run::search_below(uint64_t index) const {
  size_t below = 0;  // The position of an index that is known to be lower.
  for (size_t left = count_; left > 1; left -= left / 2)
    below += index_at(below + left / 2) < index ? left / 2 : 0;
  return std::min(below + 1, count_);
}

size_t Run::offset_of(size_t position) const {
  return position == count_ ? bytes_.size() : offset_after({0, position}, tags_offset() + count_);
}

size_t Run::offset_after(Positions skipped, size_t offset) const {
  if (skipped.size() == 0) return offset;
  if (!has_long_text_) return offset + sum_of_sizes(tags() + skipped.from, skipped.size());
  const char* data = bytes_.data() + offset;
  for (size_t at = skipped.from; at < skipped.to; ++at) Cell::read(tags()[at], data);
  return data - bytes_.data();
}

std::span<const Item> Run::unpack(Positions positions, Items& room) const {
  Item* next = room.data();
  walk_up(positions, [&next](const Item& item) {
    *next++ = item;
    return true;
  });
  return {room.data(), next};
}

bool Run::try_to_overwrite(const Item& item, char* writable) const {
  const Positions found = positions_in({item.index, item.index});
  const uint8_t tag = item.cell.tag();
  if (found.size() == 0 || tags()[found.from] != tag || tag == Cell::kLongText) return false;
  item.cell.write(writable + offset_of(found.from));
  return true;
}

Splice::Splice(const Run& run, Positions removed, std::span<const Item> added)
    : run_(run),
      removed_(removed),
      added_(added),
      removed_start_(run.offset_of(removed.from)),
      removed_end_(run.offset_after(removed, removed_start_)),
      count_(run.count() - removed.size() + added.size()) {
  if (count_ == 0) return;
  for (const Item& item : added) added_bytes_ += item.cell.stored_size();
  first_index_ = new_index_at(0);
  const uint64_t span = new_index_at(count_ - 1) - first_index_;
  index_width_ = span == count_ - 1 ? 0 : (std::bit_width(span) + 7) / 8;
  const size_t old_cell_bytes = run.count() == 0 ? 0 : run.bytes().size() - run.tags_offset() - run.count();
  const size_t cell_bytes = old_cell_bytes - (removed_end_ - removed_start_) + added_bytes_;
  size_ = sizeof(Run::Header) + count_ * (index_width_ + 1) + cell_bytes;
}

bool Splice::fits() const {
  constexpr size_t kLeafHeaderBytes = 16;
  constexpr size_t kMostBytes = 2048 - kLeafHeaderBytes;
  // Long elements share the cost of a run too. The move is then small beside the work that each one brings.
  constexpr size_t kFewItems = 8;
  constexpr size_t kMostBytesOfFewItems = 8192 - kLeafHeaderBytes;
  if (count_ > kFewItems) return count_ <= Run::kMostItems && size_ <= kMostBytes;
  return count_ <= 1 || size_ <= kMostBytesOfFewItems;
}

uint64_t Splice::new_index_at(size_t position) const {
  if (position < removed_.from) return run_.index_at(position);
  const size_t past = position - removed_.from;
  return past < added_.size() ? added_[past].index : run_.index_at(removed_.to + past - added_.size());
}

// Gives the size of the result, and may write up to seven bytes more.
size_t Splice::pack_indexes(const char* from, char* to) const {
  if (index_width_ == 0) return 0;
  const Run old({from, run_.bytes().size()});
  char* next = to;
  const auto put = [&](uint64_t index) {
    store(next, index - first_index_);
    next += index_width_;
  };
  const auto keep = [&](Positions kept) {
    if (old.first_index_ == first_index_ && old.index_width_ == index_width_) {
      next = std::copy_n(from + sizeof(Run::Header) + kept.from * index_width_, kept.size() * index_width_,
                         next);
    } else {
      for (size_t at = kept.from; at < kept.to; ++at) put(old.index_at(at));
    }
  };
  keep({0, removed_.from});
  for (const Item& item : added_) put(item.index);
  keep({removed_.to, old.count()});
  return next - to;
}

void Splice::write(const char* from, char* to) const {
  RK_DCHECK(count_ <= Run::kMostItems);
  if (count_ == 0) return;
  const size_t new_tags = sizeof(Run::Header) + count_ * index_width_;
  char* const added_tags = to + new_tags + removed_.from;
  char* added_cells = to + size_ - (run_.bytes().size() - removed_end_) - added_bytes_;

  char indexes[(Run::kMostItems + 1) * sizeof(uint64_t)];
  const size_t index_bytes = pack_indexes(from, indexes);
  if (run_.count() > 0) {
    const size_t later_tags = run_.tags_offset() + removed_.to;
    const size_t later_cells_size = run_.bytes().size() - removed_end_;
    move_parts(from, to,
               {Kept{run_.tags_offset(), new_tags, removed_.from},
                Kept{later_tags, new_tags + removed_.from + added_.size(), removed_start_ - later_tags},
                Kept{removed_end_, size_ - later_cells_size, later_cells_size}});
  }
  std::copy_n(indexes, index_bytes, to + sizeof(Run::Header));

  bool has_long_text = false;
  for (size_t at = 0; at < added_.size(); ++at) {
    const Cell& cell = added_[at].cell;
    added_tags[at] = static_cast<char>(cell.tag());
    added_cells = cell.write(added_cells);
    has_long_text |= cell.tag() == Cell::kLongText;
  }
  if (run_.has_long_text_ && !has_long_text)
    has_long_text = std::memchr(to + new_tags, Cell::kLongText, count_) != nullptr;
  store(to, Run::Header{first_index_, static_cast<uint8_t>(count_), static_cast<uint8_t>(index_width_),
                        has_long_text});
}

}  // namespace rk::arrays
