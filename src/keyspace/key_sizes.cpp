#include "redkite/keyspace/key_sizes.hpp"

#include "redkite/base/check.hpp"
#include "redkite/storage/compressed.hpp"

namespace rk {

static_assert(static_cast<int>(Type::kHash) == static_cast<int>(KeySizes::Row::kHashes));

inline size_t KeySizes::size_class_of(const Entry& entry, Type type) {
  if (!entry.compressed()) return class_of(measures[static_cast<size_t>(type)](entry));
  if (type == Type::kString) return class_of(CompressedHeader::of(entry).plain_size);
  return entry.compressed_size_class();
}

KeySizes::Cell KeySizes::cell_of_other(const Entry& entry) {
  const Type type = entry.type();
  if (!is_measured(type)) return Cell::kUncounted;
  const bool has_timed_fields = type == Type::kHash && entry.first_field_deadline() != kNever;
  return cell(has_timed_fields ? Row::kTimedHashes : static_cast<Row>(type), size_class_of(entry, type));
}

void KeySizes::remember_class(Entry& compressed, const Entry& old) {
  const Type type = old.type();
  if (!is_measured(type)) return;
  if (type != Type::kString) compressed.set_compressed_size_class(size_class_of(old, type));
  RK_DCHECK(cell_of(&compressed) == cell_of(&old));
}

size_t KeySizes::count(Row row) const {
  size_t total = 0;
  for (size_t size_class = 0; size_class < kClassCount; ++size_class) total += count(row, size_class);
  return total;
}

}  // namespace rk
