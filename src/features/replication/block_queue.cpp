#include "features/replication/block_queue.hpp"

#include <algorithm>

#include "redkite/base/check.hpp"

namespace rk {

void BlockQueue::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const int64_t used = size() % kBlockBytes;
    if (used == 0) blocks_.emplace_back(static_cast<char*>(memory::allocate_buffer(kBlockBytes)));
    const size_t copied = bytes.copy(blocks_.back().get() + used, kBlockBytes - used);
    bytes.remove_prefix(copied);
    end_ += static_cast<int64_t>(copied);
  }
}

std::string_view BlockQueue::piece_at(int64_t offset) const {
  RK_CHECK(offset >= begin_ && offset < end_);
  const int64_t skipped = (offset - begin_) % kBlockBytes;
  return {blocks_[(offset - begin_) / kBlockBytes].get() + skipped,
          static_cast<size_t>(std::min(kBlockBytes - skipped, end_ - offset))};
}

void BlockQueue::drop_before(int64_t offset) {
  for (; begin_ + kBlockBytes <= std::min(offset, end_); begin_ += kBlockBytes) blocks_.pop_front();
}

}  // namespace rk
