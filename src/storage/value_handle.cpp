#include "redkite/storage/value_handle.hpp"

#include "redkite/base/check.hpp"
#include "redkite/storage/compressed.hpp"

namespace rk {
namespace {

[[gnu::noinline]] void let_go_of_content(Entry& boxed_or_compressed) {
  if (boxed_or_compressed.boxed()) {
    Box::discard(boxed_or_compressed.box());
  } else {
    Codec::forget(boxed_or_compressed);
  }
}

}  // namespace
namespace {

// Anything else has to be overwritten before a handle of this type may change it.
bool holds_bytes_of(const Entry* entry, Type type) {
  return entry == nullptr || (entry->type() == type && !entry->boxed() && !entry->compressed());
}

}  // namespace

void ValueHandle::set_deadline(UnixMs deadline) {
  RK_DCHECK(exists());
  ++changes_;
  owner_->before_deadline_change();
  reshape(entry()->value().size(), deadline);
}

const Entry& ValueHandle::expand() const {
  RK_CHECK(owner_ != nullptr);  // A View needs a plain entry.
  owner_->expand();
  return *owner_->entry();
}

void ValueHandle::copy_from(const Entry& source) {
  std::unique_ptr<Box> clone = source.boxed() ? source.box()->clone() : nullptr;
  copy_bytes_from(source);
  if (clone != nullptr) store(owner_->entry()->value_data(), clone.release());
}

void ValueHandle::take_from(ValueHandle& source) {
  RK_CHECK(source.exists());
  if (source.entry()->compressed()) source.expand();  // Its dictionary is for its own family and database.
  Entry& taken = *source.begin_change();
  copy_bytes_from(taken);
  taken.set_form(inline_form(Type::kString));  // Its box, if it had one, is ours now.
  source.reshape(0, kNever);
}

// Of a box, only the address is copied.
void ValueHandle::copy_bytes_from(const Entry& source) {
  RK_CHECK(&source != entry() && !source.compressed());
  const std::string_view value = source.value();
  value.copy(overwrite(value.size(), source.deadline()), value.size());
  owner_->entry()->set_form(source.form());
}

char* ValueHandle::resize(size_t size, size_t spare_bytes) {
  RK_DCHECK(holds_bytes_of(entry(), type_));
  begin_change();
  return reshape(size, deadline(), spare_bytes);
}

char* ValueHandle::splice(size_t offset, size_t removed, size_t added) {
  RK_DCHECK(holds_bytes_of(entry(), type_) && offset + removed <= bytes().size());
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
    if (old->form() >= Form::kFirstBoxed) [[unlikely]] {
      let_go_of_content(*old);
    }
    old->set_form(inline_form(type_));
  }
  return reshape(size, deadline);
}

void ValueHandle::store_box(Box* box, UnixMs deadline) {
  char* const value = overwrite(sizeof(void*) + (is_extension(type_) ? sizeof(Type) : 0), deadline);
  store(value, box);
  if (is_extension(type_)) store(value + sizeof(void*), type_);
  owner_->entry()->set_form(boxed_form(type_));
}

char* ValueHandle::reshape(size_t size, UnixMs deadline, size_t spare_bytes) {
  Entry* const old = owner_->entry();
  const bool keeps_deadline = old != nullptr && old->deadline() == deadline;
  if (keeps_deadline && old->value().size() == size) return old->value_data();
  Entry* const entry = old != nullptr ? Entry::reshape(old, size, deadline, spare_bytes)
                                      : Entry::make(owner_->key(), size, deadline);
  if (old == nullptr) entry->set_form(inline_form(type_));
  if (entry != old || !keeps_deadline) owner_->adopt(entry);
  return entry->value_data();
}

}  // namespace rk
