#pragma once

#include <cerrno>
#include <concepts>
#include <system_error>

namespace rk {

// Passes on a system call's result, or throws if it failed. The message starts with `what`, if given.
auto checked(std::signed_integral auto result, const auto&... what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what...);
  return result;
}

}  // namespace rk
