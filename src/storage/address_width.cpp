#include "storage/address_width.hpp"

#include <memory>
#include <stdexcept>

#include <fmt/format.h>

#include "redkite/storage/bucket.hpp"

namespace rk {

void require_narrow_address(const void* address) {
  if (reinterpret_cast<uintptr_t>(address) <= Bucket::kAddressMask) return;
  throw std::runtime_error(fmt::format(
      "Memory addresses must fit in 48 bits, but this system gave out {}. Turn off memory tagging, "
      "or use a kernel that does not force wider addresses",
      address));
}

void require_narrow_addresses() {
  require_narrow_address(__builtin_frame_address(0));  // The stack lies above all that is mapped later.
  require_narrow_address(std::make_unique<char>().get());
}

}  // namespace rk
