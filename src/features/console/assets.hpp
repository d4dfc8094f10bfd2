// The files of web/ and the chart library, which embed.cmake builds into the program.
#pragma once

#include <span>
#include <string_view>

namespace rk::console {

struct Asset {
  std::string_view path;  // As in a URL: "/main.js".
  std::string_view bytes;
};

std::span<const Asset> assets();

}  // namespace rk::console
