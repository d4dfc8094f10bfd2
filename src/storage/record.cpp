#include "redkite/storage/record.hpp"

#include <algorithm>

#include "redkite/base/memory/memory.hpp"
#include "redkite/storage/compressed.hpp"

namespace rk {
namespace {

template <bool kStamped>
Slab& slab() {
  return kStamped ? memory::entries : memory::chunks;
}

}  // namespace

template <bool kStamped>
Type Record<kStamped>::type_in_value() const {
  if (!compressed()) return static_cast<Type>(value().back());
  const Form plain_form = form_before_compression();
  if (plain_form == Form::kPackedHashWithDeadlines) return Type::kHash;
  return plain_form == Form::kExtension ? static_cast<Type>(value().front()) : static_cast<Type>(plain_form);
}

template <bool kStamped>
uint8_t Record<kStamped>::shape_for(size_t key_size, size_t value_size, UnixMs deadline) {
  return ((key_size | value_size) > UINT8_MAX ? kWide : 0) | (deadline != kNever ? kTimed : 0);
}

template <bool kStamped>
void Record<kStamped>::write_header(uint8_t flags, size_t key_size, size_t value_size, UnixMs deadline) {
  flags_ = flags;
  if (has(kWide)) {
    store<uint32_t>(bytes() + kSizesAt, key_size);
    store<uint32_t>(bytes() + kSizesAt + 4, value_size);
  } else {
    store<uint8_t>(bytes() + kSizesAt, key_size);
    store<uint8_t>(bytes() + kSizesAt + 1, value_size);
  }
  if (has(kTimed)) store(bytes() + header_size() - sizeof deadline, deadline);
}

template <bool kStamped>
Record<kStamped>* Record<kStamped>::make(std::string_view key, size_t value_size, UnixMs deadline) {
  const uint8_t flags = shape_for(key.size(), value_size, deadline);
  auto* record =
      static_cast<Record*>(slab<kStamped>().allocate(header_size(flags) + key.size() + value_size));
  record->write_header(flags, key.size(), value_size, deadline);
  if constexpr (kStamped) record->set_stamp(0);
  copy_bytes(record->bytes() + header_size(flags), key);
  return record;
}

template <bool kStamped>
Record<kStamped>* Record<kStamped>::reshape(Record* record, size_t value_size, UnixMs deadline,
                                            size_t spare_bytes) {
  const size_t key_size = record->key_size();
  const size_t old_size = record->total_size();
  const uint8_t flags = (record->flags_ & ~(kWide | kTimed)) | shape_for(key_size, value_size, deadline);
  const size_t size = header_size(flags) + key_size + value_size;
  Record* shaped = nullptr;
  if (header_size(flags) == record->header_size()) {
    shaped = static_cast<Record*>(slab<kStamped>().resize(record, old_size, size, spare_bytes));
  } else {
    shaped = static_cast<Record*>(slab<kStamped>().allocate(size));
    std::memcpy(shaped->bytes(), record->bytes(), kSizesAt);
    std::memcpy(shaped->bytes() + header_size(flags), record->key().data(),
                key_size + std::min(value_size, record->value_size()));
    slab<kStamped>().release(record, old_size);
  }
  shaped->write_header(flags, key_size, value_size, deadline);
  return shaped;
}

template <bool kStamped>
Record<kStamped>* Record<kStamped>::relocate(Record* record) {
  const size_t size = record->total_size();
  void* moved = std::memcpy(slab<kStamped>().allocate(size), record->bytes(), size);
  slab<kStamped>().release(record, size);
  return static_cast<Record*>(moved);
}

template <bool kStamped>
void Record<kStamped>::destroy(Record* record) {
  if (record->boxed()) Box::discard(record->box());
  if constexpr (kStamped) {
    if (record->compressed()) Codec::forget(*record);
  }
  slab<kStamped>().release(record, record->total_size());
}

template class Record<true>;
template class Record<false>;

}  // namespace rk
