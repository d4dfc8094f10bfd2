// The large form of a string. RENAME, COPY, EXPIRE and DEL never copy its bytes, and nor do replies, which
// borrow them. A snapshot reads them in place, and keeps copies of just the pieces that change ahead of it.
#pragma once

#include <span>

#include "redkite/base/memory/shared_bytes.hpp"
#include "redkite/storage/box.hpp"

namespace rk {

class LongString final : public Box {
 public:
  // It is one element. When frozen, its size is its length, and the elements' names add up to its bytes.
  size_t size() const override { return 1; }
  size_t memory_bytes() const override { return sizeof *this + bytes_->memory_bytes(); }
  std::unique_ptr<Box> clone() const override;
  std::unique_ptr<Frozen> freeze() override;
  bool release_some() override { return true; }

  // Call once, before anything else. The caller fills in the bytes.
  std::span<char> allocate(size_t size);
  std::string_view view() const { return bytes_->view(); }
  // Pads with zeros.
  void grow(size_t size);
  // All the bytes, of which the caller changes only those from `first` up to `end`.
  std::span<char> change(size_t first, size_t end);

 private:
  class Reading;

  Shared<SharedBytes> bytes_;
  Reading* reading_ = nullptr;
};

}  // namespace rk
