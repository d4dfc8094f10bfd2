#include "redkite/storage/box.hpp"

#include "redkite/base/check.hpp"

namespace rk {

void Box::discard(Box* box) {
  constexpr size_t kQuickToFreeElements = 64;
  if (box->frozen_) {
    box->discarded_ = true;
    return;
  }
  std::unique_ptr<Box> owned(box);
  if (box->size() > kQuickToFreeElements) garbage::add(std::move(owned));
}

Frozen::Frozen(Box& box) : box_(box), size_(box.size()) {
  RK_CHECK(!box.frozen_);
  box.frozen_ = true;
}

Frozen::~Frozen() {
  box_.frozen_ = false;
  if (box_.discarded_) Box::discard(&box_);
}

}  // namespace rk
