#include "redkite/base/memory/buffer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "redkite/base/memory/heap.hpp"
#include "redkite/base/memory/scratch.hpp"

namespace rk {
namespace {

constexpr size_t kSmallestBytes = 1024;
constexpr size_t kSmallSpareBytes = size_t{16} * 1024;
constexpr size_t kMostSpareBytes = size_t{16} << 20;

constinit std::array<std::span<char>, 128> spares;
constinit size_t spare_count = 0;
constinit size_t total_spare_bytes = 0;

std::span<char> take_spare(size_t index) {
  const std::span<char> spare = std::exchange(spares[index], spares[spare_count - 1]);
  --spare_count;
  total_spare_bytes -= spare.size();
  return spare;
}

// Not a far larger one: a slow client could hold it for long, and it counts against maxmemory-clients.
std::span<char> take_spare_for(size_t size) {
  for (size_t index = spare_count; index-- > 0;) {
    const size_t spare_size = spares[index].size();
    if (spare_size >= size && spare_size <= std::max(kSmallSpareBytes, 32 * size)) return take_spare(index);
  }
  return {};
}

}  // namespace

void Buffer::insert(size_t offset, std::string_view bytes) {
  RK_CHECK(offset <= size());
  reserve(bytes.size());
  std::memmove(begin_ + offset + bytes.size(), begin_ + offset, size() - offset);
  end_ += bytes.copy(begin_ + offset, bytes.size());
}

void Buffer::release() {
  if (storage_ == nullptr) return;
  if (spare_count < spares.size() && total_spare_bytes + capacity() <= kMostSpareBytes) {
    spares[spare_count++] = {storage_, capacity()};
    total_spare_bytes += capacity();
  } else {
    memory::release_buffer(storage_);
  }
  storage_ = begin_ = end_ = limit_ = nullptr;
}

size_t Buffer::spare_bytes() { return total_spare_bytes; }

void Buffer::drop_spares() {
  if (spare_count == 0) return;
  while (spare_count > 0) memory::release_buffer(take_spare(0).data());
  heap::trim();
}

void Buffer::grow(size_t count) {
  const size_t kept = size();
  if (const std::span<char> spare =
          capacity() < kept + count ? take_spare_for(kept + count) : std::span<char>();
      !spare.empty()) {
    view().copy(spare.data(), kept);
    release();
    storage_ = begin_ = spare.data();
    end_ = begin_ + kept;
    limit_ = storage_ + spare.size();
    return;
  }
  size_t room = capacity();
  // Sliding is enough only when it frees at least as much as it moves; otherwise it could repeat on every
  // call.
  const bool sliding_pays = static_cast<size_t>(begin_ - storage_) >= kept;
  if (begin_ != storage_) std::memmove(storage_, begin_, kept);
  if (!sliding_pays || room < kept + count) {
    room = std::max({kSmallestBytes, kept * 2, kept + count + count / 8});
    storage_ = static_cast<char*>(memory::resize_buffer(storage_, room));
  }
  begin_ = storage_;
  end_ = begin_ + kept;
  limit_ = storage_ + room;
}

}  // namespace rk
