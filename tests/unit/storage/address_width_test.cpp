#include "storage/address_width.hpp"

#include <cstdint>
#include <stdexcept>

#include <gtest/gtest.h>

namespace rk {
namespace {

TEST(AddressWidth, EndsAt48Bits) {
  constexpr uintptr_t kFirstWide = uintptr_t{1} << 48;
  EXPECT_NO_THROW(require_narrow_address(reinterpret_cast<const void*>(kFirstWide - 1)));
  EXPECT_THROW(require_narrow_address(reinterpret_cast<const void*>(kFirstWide)), std::runtime_error);
}

TEST(AddressWidth, ThisProcessPasses) { EXPECT_NO_THROW(require_narrow_addresses()); }

}  // namespace
}  // namespace rk
