#include "types/stream/log.hpp"

namespace rk {
namespace {

bool passes_limit(const TrimRule& rule, size_t count) { return rule.limit != 0 && count > rule.limit; }

}  // namespace

StreamEntry StreamLog::front() const {
  const StreamBlock& block = *blocks_.front().block;
  return block.at(block.begin());
}

StreamEntry StreamLog::back() const {
  const StreamBlock& block = *blocks_.back().block;
  return block.at(block.before(block.end()));
}

// The last block that starts at or below `id`, or else the first. The log must not be empty.
StreamLog::Blocks::Iterator StreamLog::block_for(StreamId id) const {
  auto link = id >= blocks_.back().base ? blocks_.end() : blocks_.lower_bound(id);
  if (link == blocks_.end() || (link->base != id && link != blocks_.begin())) --link;
  return link;
}

std::optional<StreamEntry> StreamLog::find(StreamId id) const {
  if (empty()) return std::nullopt;
  const StreamBlock& block = *block_for(id)->block;
  const auto offset = block.lower_bound(id);
  if (offset == block.end()) return std::nullopt;
  const StreamEntry entry = block.at(offset);
  return entry.id() == id ? std::optional(entry) : std::nullopt;
}

size_t StreamLog::scan(IdRange range, size_t count, FunctionRef<void(const StreamEntry&)> visit) const {
  size_t visited = 0;
  if (empty()) return visited;
  for (auto link = block_for(range.first); link != blocks_.end() && visited < count; ++link) {
    const StreamBlock& block = *link->block;
    for (auto offset = block.lower_bound(range.first); offset != block.end() && visited < count; ++visited) {
      const StreamEntry entry = block.at(offset);
      if (entry.id() > range.last) return visited;
      visit(entry);
      offset = StreamBlock::after(entry);
    }
  }
  return visited;
}

size_t StreamLog::scan_backwards(IdRange range, size_t count,
                                 FunctionRef<void(const StreamEntry&)> visit) const {
  size_t visited = 0;
  if (empty()) return visited;
  const auto beyond = range.last.next();
  for (auto link = block_for(range.last);; --link) {
    const StreamBlock& block = *link->block;
    auto offset = beyond ? block.lower_bound(*beyond) : block.end();
    for (; offset != block.begin() && visited < count; ++visited) {
      offset = block.before(offset);
      const StreamEntry entry = block.at(offset);
      if (entry.id() < range.first) return visited;
      visit(entry);
    }
    if (link == blocks_.begin() || visited == count) return visited;
  }
}

template <class Change>
void StreamLog::change_block(Blocks::Iterator at, Change change) {
  const size_t old_size = at->block->size();
  const size_t old_bytes = at->block->memory_bytes();
  StreamBlock& block = blocks_.change(at).block.change();
  change(block);
  size_ += block.size() - old_size;
  block_bytes_ += block.memory_bytes() - old_bytes;
  if (block.size() == 0) drop_block(at);
}

void StreamLog::drop_block(Blocks::Iterator at) {
  size_ -= at->block->size();
  block_bytes_ -= at->block->memory_bytes();
  blocks_.erase(at);
}

std::vector<Loan<StreamBlock>> StreamLog::lend_blocks() const {
  std::vector<Loan<StreamBlock>> loans;
  loans.reserve(block_count());
  for (const Link& link : blocks_) loans.emplace_back(*link.block);
  return loans;
}

void StreamLog::compact(Relocator& relocator) {
  blocks_.compact(relocator, [&relocator](Link& link) {
    if (link.block->is_shared()) return;
    if (relocator.wants(&*link.block, sizeof(StreamBlock)))
      link.block = Shared<StreamBlock>::make(std::move(link.block.change()));
    link.block.change().compact(relocator);
  });
}

void StreamLog::append(StreamId id, StreamFields fields, BlockLimits limits) {
  // XSETID can take the next ID back below a deleted entry's, which a block could not record.
  if (empty() || id <= blocks_.back().block->top() || !blocks_.back().block->has_room(fields, limits)) {
    append_to_new_block(id, fields);
  } else {
    change_block(--blocks_.end(), [&](StreamBlock& block) { block.append(id, fields); });
  }
}

void StreamLog::append_to_new_block(StreamId id, StreamFields fields) {
  constexpr size_t kMostReservedBytes = 4096;
  size_t expected_bytes = 0;
  if (!empty()) {
    expected_bytes = std::min(blocks_.back().block->packed_bytes(), kMostReservedBytes);
    change_block(--blocks_.end(), [](StreamBlock& block) { block.shrink_to_fit(); });
  }
  auto block = Shared<StreamBlock>::make(id, fields, expected_bytes);
  ++size_;
  block_bytes_ += block->memory_bytes();
  blocks_.insert({id, std::move(block)});
}

void StreamLog::erase(StreamId id) {
  change_block(block_for(id), [id](StreamBlock& block) { block.erase(block.lower_bound(id)); });
}

bool StreamLog::is_trimmable(const TrimRule& rule, StreamId id) const {
  return id <= rule.ceiling && (rule.max_length ? size_ > *rule.max_length : id < rule.min_id);
}

bool StreamLog::is_trimmable(const TrimRule& rule, const StreamBlock& block) const {
  return rule.max_length ? size_ - block.size() >= *rule.max_length : block.top() < rule.min_id;
}

bool StreamLog::can_trim(const TrimRule& rule, FunctionRef<bool(StreamId)> spare) const {
  for (const Link& link : blocks_) {
    const StreamBlock& block = *link.block;
    if (passes_limit(rule, block.size()) || !is_trimmable(rule, link.base)) return false;
    const bool whole = is_trimmable(rule, block);
    if (rule.whole_blocks) return whole;
    for (auto offset = block.begin(); offset != block.end();) {
      const StreamEntry entry = block.at(offset);
      if (!is_trimmable(rule, entry.id())) return false;
      if (!spare(entry.id())) return true;
      offset = StreamBlock::after(entry);
    }
    if (!whole) return false;
  }
  return false;
}

Trimmed StreamLog::trim(const TrimRule& rule) {
  Trimmed trimmed;
  while (!empty()) {
    const StreamBlock& block = *blocks_.front().block;
    if (passes_limit(rule, trimmed.count + block.size())) return trimmed;
    if (!is_trimmable(rule, block)) break;
    trimmed = {trimmed.count + block.size(), block.at(block.before(block.end())).id()};
    drop_block(blocks_.begin());
  }
  if (rule.whole_blocks) return trimmed;
  const Trimmed rest = trim_each({rule.max_length, rule.min_id}, [](StreamId) { return true; });
  return {trimmed.count + rest.count, std::max(trimmed.highest, rest.highest)};
}

Trimmed StreamLog::trim_each(const TrimRule& rule, FunctionRef<bool(StreamId)> take) {
  Trimmed trimmed;
  for (auto link = blocks_.begin(); link != blocks_.end();) {
    const StreamId base = link->base;
    if (passes_limit(rule, trimmed.count + link->block->size()) || !is_trimmable(rule, base)) break;
    const bool whole = is_trimmable(rule, *link->block);
    size_t surplus = rule.max_length ? size_ - *rule.max_length : SIZE_MAX;
    change_block(link, [&](StreamBlock& block) {
      for (auto offset = block.begin(); offset != block.end() && surplus > 0;) {
        const StreamEntry entry = block.at(offset);
        if (!is_trimmable(rule, entry.id())) break;
        if (!take(entry.id())) {
          offset = StreamBlock::after(entry);
          continue;
        }
        offset = block.erase(offset);
        trimmed = {trimmed.count + 1, entry.id()};
        --surplus;
      }
    });
    const auto next = base.next();
    if (!whole || !next) break;
    link = blocks_.lower_bound(*next);
  }
  return trimmed;
}

}  // namespace rk
