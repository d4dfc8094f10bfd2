// The modules that come with Redis 8 and Redis Stack. Stock conf files load them whether or not they are
// used, so such a line must not stop the start. No module's file is ever opened.
#pragma once

#include <string_view>

namespace rk {

struct BundledModule {
  std::string_view name;     // Of its file, without "lib" or ".so".
  std::string_view lacking;  // What it would add that redkite does not have, if anything.
};

// By the path of its file. Null for any other module.
const BundledModule* find_bundled_module(std::string_view path);

// That module has many settings for its internals, which redkite does not list.
bool is_for_search_module(std::string_view directive);

// The setting that an argument of `loadmodule` stands for, such as ERROR_RATE; or nothing.
std::string_view setting_for_argument(const BundledModule& module, std::string_view argument);

}  // namespace rk
