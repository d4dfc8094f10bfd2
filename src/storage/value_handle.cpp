#include "redkite/storage/value_handle.hpp"

namespace rk {

void ValueHandle::set_deadline(UnixMs deadline) { reshape(begin_change()->value().size(), deadline); }

void ValueHandle::copy_from(const Entry& source) {
  const std::string_view value = source.value();
  if (source.boxed()) {
    store_box(source.box()->clone().release(), source.deadline());
  } else {
    value.copy(overwrite(value.size(), source.deadline()), value.size());
  }
  owner_->entry()->set_type(source.type());
  if (source.packs_deadlines()) owner_->entry()->set_packs_deadlines();
}

void ValueHandle::take_from(ValueHandle& source) {
  Entry& taken = *source.begin_change();
  const bool was_boxed = taken.boxed();
  taken.set_boxed(false);  // So that the box's address is copied as plain bytes.
  copy_from(taken);
  owner_->entry()->set_boxed(was_boxed);
  taken.set_type(Type::kString);
  source.reshape(0, kNever);
}

char* ValueHandle::resize(size_t size, size_t spare_bytes) {
  begin_change();
  return reshape(size, deadline(), spare_bytes);
}

char* ValueHandle::splice(size_t offset, size_t removed, size_t added) {
  begin_change();
  const size_t tail = bytes().size() - offset - removed;
  const size_t size = offset + added + tail;
  const bool grows = added > removed || !exists();
  char* data = grows ? reshape(size, deadline()) : owner_->entry()->value_data();
  if (added != removed) std::memmove(data + offset + added, data + offset + removed, tail);
  if (added < removed) data = reshape(size, deadline());
  return data + offset;
}

char* ValueHandle::overwrite(size_t size, UnixMs deadline) {
  if (Entry* old = begin_change()) {
    if (old->boxed()) Box::discard(old->box());
    old->set_boxed(false);
    old->set_type(type_);
  }
  return reshape(size, deadline);
}

void ValueHandle::store_box(Box* box, UnixMs deadline) {
  store(overwrite(sizeof(void*), deadline), box);
  owner_->entry()->set_boxed(true);
}

char* ValueHandle::reshape(size_t size, UnixMs deadline, size_t spare_bytes) {
  Entry* const old = owner_->entry();
  const bool keeps_deadline = old != nullptr && old->deadline() == deadline;
  if (keeps_deadline && old->value().size() == size) return old->value_data();
  Entry* const entry = old != nullptr ? Entry::reshape(old, size, deadline, spare_bytes)
                                      : Entry::make(owner_->key(), size, deadline);
  if (old == nullptr) entry->set_type(type_);
  if (entry != old || !keeps_deadline) owner_->adopt(entry);
  return entry->value_data();
}

}  // namespace rk
