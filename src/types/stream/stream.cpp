#include "types/stream/stream.hpp"

#include "redkite/rdb/packed.hpp"

namespace rk {
namespace {

// Many streams are small, so the box itself is a good part of their memory.
struct StreamBox final : Box, InChunks {
  size_t size() const override { return content.log.size(); }

  size_t memory_bytes() const override {
    size_t bytes = sizeof *this + content.log.memory_bytes() + content.idempotency.memory_bytes();
    for (const auto& [name, group] : content.groups) bytes += group.memory_bytes();
    return bytes;
  }

  std::unique_ptr<Box> clone() const override {
    auto twin = std::make_unique<StreamBox>();
    twin->content = content;
    return twin;
  }

  std::unique_ptr<Box> move_out(Relocator& relocator) override {
    if (!relocator.wants(this, sizeof *this)) return nullptr;
    auto successor = std::make_unique<StreamBox>();
    successor->content = std::move(content);
    return successor;
  }

  void compact(Relocator& relocator) override {
    content.log.compact(relocator);
    relocate(relocator, content.groups);
    for (auto& [name, group] : content.groups) group.compact(relocator);
  }

  bool release_some() override {
    if (!content.log.release_some()) return false;
    auto& groups = content.groups;
    if (!groups.empty() && groups.begin()->second.release_some()) groups.erase(groups.begin());
    return groups.empty();
  }

  StreamContent content;
};

struct ErasedGroup final : Garbage {
  explicit ErasedGroup(ConsumerGroup&& group) : group(std::move(group)) {}
  bool release_some() override { return group.release_some(); }

  ConsumerGroup group;
};

bool has_deletions_from(const StreamContent& stream, StreamId id) {
  return !stream.log.empty() && stream.max_deleted_id != StreamId{} && id <= stream.max_deleted_id;
}

// How many entries were ever added up to this ID, where the counters settle that.
std::optional<uint64_t> entries_added_through(const StreamContent& stream, StreamId id) {
  if (stream.entries_added == 0) return 0;
  if (stream.log.empty() && id <= stream.last_id) return stream.entries_added;
  if (id != StreamId{} && id < stream.max_deleted_id) return std::nullopt;
  if (id == stream.last_id) return stream.entries_added;
  const StreamId first = stream.first_id();
  if (id > first || stream.max_deleted_id >= first) return std::nullopt;
  return stream.entries_added - stream.log.size() + (id == first ? 1 : 0);
}

// ACKED can take nothing that some group has yet to read, so a backlog need not be searched.
TrimRule bounded(TrimRule rule, const StreamContent& stream, References references) {
  if (references != References::kRespect) return rule;
  for (const auto& [name, group] : stream.groups) rule.ceiling = std::min(rule.ceiling, group.last_delivered);
  return rule;
}

}  // namespace

const ConsumerGroup* StreamContent::find_group(std::string_view name) const {
  const auto found = groups.find(name);
  return found == groups.end() ? nullptr : &found->second;
}

bool StreamContent::is_needed(StreamId id) const {
  return std::ranges::any_of(groups, [id](const auto& named) {
    return named.second.last_delivered < id || named.second.pending().contains(id);
  });
}

std::optional<uint64_t> StreamContent::lag(const ConsumerGroup& group) const {
  if (entries_added == 0 || log.empty()) return 0;
  if (group.last_delivered < first_id() && max_deleted_id < first_id()) return log.size();
  const auto read = group.entries_read && !has_deletions_from(*this, group.last_delivered)
                        ? group.entries_read
                        : entries_added_through(*this, group.last_delivered);
  if (!read) return std::nullopt;
  return entries_added - *read;
}

void StreamContent::advance(ConsumerGroup& group, StreamId id) const {
  if (group.entries_read && group.last_delivered >= first_id() &&
      !has_deletions_from(*this, group.last_delivered)) {
    ++*group.entries_read;
  } else if (entries_added != 0) {
    group.entries_read = entries_added_through(*this, id);
  }
  group.last_delivered = id;
}

void StreamContent::add(StreamId id, StreamFields fields, BlockLimits limits) {
  log.append(id, fields, limits);
  note_sizes(id, fields);
  last_id = id;
  ++entries_added;
}

void StreamContent::note_sizes(StreamId id, StreamFields fields) {
  for (const std::string_view text : fields) {
    if (rdb::is_misread_before_version_14(text.size())) last_misread_id = id;
  }
}

void StreamContent::erase(StreamId id) {
  log.erase(id);
  max_deleted_id = std::max(max_deleted_id, id);
}

void StreamContent::erase_references(StreamId id) {
  for (auto& [name, group] : groups) group.erase_pending(id);
}

void StreamContent::erase_group(std::string_view name) {
  constexpr size_t kQuickToFreeBytes = size_t{256} * 1024;
  const auto node = groups.extract(groups.find(name));
  const size_t bytes = node.mapped().memory_bytes();
  if (bytes > kQuickToFreeBytes)
    garbage::add(std::make_unique<ErasedGroup>(std::move(node.mapped())), 1, bytes);
}

bool StreamContent::can_trim(TrimRule rule, References references) const {
  rule.whole_blocks &= references == References::kKeep;
  return log.can_trim(bounded(rule, *this, references),
                      [&](StreamId id) { return references == References::kRespect && is_needed(id); });
}

Trimmed StreamContent::trim(const TrimRule& rule, References references) {
  if (references == References::kKeep) return log.trim(rule);
  return log.trim_each(bounded(rule, *this, references), [&](StreamId id) {
    if (references == References::kRespect) return !is_needed(id);
    erase_references(id);
    return true;
  });
}

const StreamContent& Stream::content() const {
  static const StreamContent nothing;
  return exists() ? box<StreamBox>().content : nothing;
}

StreamContent& Stream::create(IdempotencyLimits limits) {
  StreamContent& content = become(std::make_unique<StreamBox>()).content;
  content.idempotency.set_limits(limits);
  return content;
}

StreamContent& Stream::change() { return change_box<StreamBox>().content; }

Trimmed Stream::trim(const TrimRule& rule, References references) {
  if (!content().can_trim(rule, references)) return {};
  const Trimmed trimmed = change().trim(rule, references);
  count_more_changes(trimmed.count - 1);
  return trimmed;
}

void Stream::sweep_idempotency(UnixMs now) { touch_box<StreamBox>().content.idempotency.sweep(now); }

void Stream::mark_seen(std::string_view group, ConsumerNumber consumer, UnixMs now) {
  touch_box<StreamBox>().content.groups.find(group)->second.mark_seen(consumer, now);
}

}  // namespace rk
