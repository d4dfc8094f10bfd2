#include "redkite/keyspace/key_sizes.hpp"

#include "redkite/base/check.hpp"
#include "redkite/storage/compressed.hpp"

namespace rk {

static_assert(static_cast<int>(Type::kHash) == static_cast<int>(KeySizes::Row::kHashes));

size_t KeySizes::class_of_compressed(const Entry& entry) {
  if (entry.type() == Type::kString) return class_of(CompressedHeader::of(entry).plain_size);
  return entry.compressed_size_class();
}

void KeySizes::remember_class(Entry& compressed, const Entry& old) {
  const Cell counted = cell_of(&old);
  if (counted != Cell::kUncounted && old.type() != Type::kString)
    compressed.set_compressed_size_class(static_cast<size_t>(counted) % kClassCount);
  RK_DCHECK(cell_of(&compressed) == counted);
}

size_t KeySizes::count(Row row) const {
  size_t total = 0;
  for (size_t size_class = 0; size_class < kClassCount; ++size_class) total += count(row, size_class);
  return total;
}

}  // namespace rk
