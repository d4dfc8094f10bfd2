#include "redkite/base/memory/shared_bytes.hpp"

#include <functional>
#include <map>

#include <malloc.h>

#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

// Highest address first, so that lower_bound finds the last one that starts at or before an address. Never
// destroyed, since values may outlive static objects.
auto& by_address = *new std::map<const char*, const SharedBytes*, std::greater<>>;

}  // namespace

Loan<SharedBytes> SharedBytes::borrow(std::string_view bytes) {
  const auto found = by_address.lower_bound(bytes.data());
  if (found == by_address.end() || std::greater()(bytes.end(), found->second->view().end())) return {};
  return Loan(*found->second);
}

SharedBytes::SharedBytes(size_t size)
    : data_(static_cast<char*>(memory::chunks.allocate(size))), size_(size) {
  RK_CHECK(size >= kFewestBytes);  // So it is in no slab's page, and compaction never moves it.
  by_address.emplace(data_, this);
}

SharedBytes::SharedBytes(const SharedBytes& other) : SharedBytes(other.size_) {
  other.view().copy(data_, size_);
}

SharedBytes::~SharedBytes() {
  by_address.erase(data_);
  memory::chunks.release(data_, size_);
}

void SharedBytes::resize(size_t size) {
  RK_CHECK(size >= kFewestBytes && !is_shared());
  char* const old_data = data_;
  data_ = static_cast<char*>(memory::chunks.resize(data_, size_, size));
  size_ = size;
  if (data_ == old_data) return;
  by_address.erase(old_data);
  by_address.emplace(data_, this);
}

size_t SharedBytes::memory_bytes() const { return sizeof *this + malloc_usable_size(data_); }

}  // namespace rk
