#include "redkite/storage/box.hpp"

#include "redkite/base/check.hpp"

namespace rk {

void Box::discard(Box* box) {
  constexpr size_t kQuickToFreeElements = 64;
  if (FrozenInPlace* reader = box->reader_) {
    reader->discarded_ = true;
    reader->old_bytes_.add(box->memory_bytes());
    return;
  }
  std::unique_ptr<Box> owned(box);
  if (box->size() > kQuickToFreeElements) garbage::add(std::move(owned), 1, box->memory_bytes());
}

std::unique_ptr<Frozen> Box::freeze() { return nullptr; }

FrozenInPlace::FrozenInPlace(Box& box, size_t size) : Frozen(size), box_(box) {
  RK_CHECK(!box.is_frozen());
  box.reader_ = this;
}

FrozenInPlace::~FrozenInPlace() {
  box_.reader_ = nullptr;
  if (discarded_) garbage::add(std::unique_ptr<Box>(&box_), 1, old_bytes_.get());
}

}  // namespace rk
