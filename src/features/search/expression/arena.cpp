#include "features/search/expression/arena.hpp"

#include <algorithm>

namespace rk::search::expression {

void Arena::add_block(size_t least_size) {
  constexpr size_t kSmallestBlock = 1024;
  constexpr size_t kLargestSharedBlock = size_t{256} << 10;
  const size_t size = std::max(least_size, std::clamp(bytes_, kSmallestBlock, kLargestSharedBlock));
  blocks_.push_back(std::make_unique_for_overwrite<char[]>(size));
  room_ = latest_ = {blocks_.back().get(), size};
  bytes_ += size;
}

void Arena::drop_old_blocks() {
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  bytes_ = latest_.size();
}

}  // namespace rk::search::expression
